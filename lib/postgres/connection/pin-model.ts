import * as result from './result.js';
import { Routine, sql } from './routine.js';

/**
 * Records the first model that is used: the instance's, or else `_other_model`. It is a call of its
 * own, because a Citus worker cannot write the settings within a transaction of the coordinator's.
 */
export const pinRoutine = new Routine({
  name: 'pin_model',
  parameters: { otherModel: 'text' },
  returns: result.nothing,
  access: 'write',
  body: sql`
    IF coalesce(_model, _other_model) IS NOT NULL
       AND NOT EXISTS (SELECT FROM mnemosyne.settings WHERE key = 'model') THEN
      INSERT INTO mnemosyne.settings (key, value) VALUES ('model', coalesce(_model, _other_model))
      ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;`,
});
