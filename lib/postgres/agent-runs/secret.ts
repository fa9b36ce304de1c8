import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';

export const secretRoutine = new Routine({
  name: 'read_sealing_secret',
  parameters: {},
  returns: result.text,
  access: 'read',
  body: sql`RETURN (SELECT to_json(value) FROM mnemosyne.settings WHERE key = 'sealing_secret');`,
});

export const routines = [secretRoutine];
