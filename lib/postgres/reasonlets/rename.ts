import { renameInput } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { raise, raiseStale, Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';
import { REASONLET_REF } from './read.js';

const renameRoutine = new Routine({
  name: 'rename_lineage',
  parameters: { ...REASONLET_REF, name: 'text', expected: 'jsonb' },
  returns: result.nothing,
  access: 'write',
  declare: sql`
    reasonlet mnemosyne.reasonlets;
    renamed timestamptz;`,
  body: sql`
    reasonlet := mnemosyne.lock_reasonlet(_scope, _reasonlet_id);
    IF reasonlet.definition_key IS NOT NULL THEN
      ${raise('InvalidState', 'a defined procedure takes its name from define')};
    ELSIF reasonlet.status = 'retired' THEN
      ${raise('InvalidState', 'a retired procedure cannot be renamed')};
    ELSIF reasonlet.name <> _expected ->> 'name' THEN
      ${raiseStale('the name')};
    END IF;

    renamed := clock_timestamp();
    UPDATE mnemosyne.reasonlets SET name = _name, renamed_at = renamed
    WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope) AND status <> 'retired';
    RETURN NULL;`,
});

export const routines = [renameRoutine];

export const rename = operation(renameInput, calling(renameRoutine));
