import { staleError } from '../../model/result.js';
import { renameInput } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { REASONLET_REF } from './read.js';

/** False if the name is not as the caller expected. */
const renameRoutine = new Routine({
  name: 'rename_lineage',
  parameters: { ...REASONLET_REF, name: 'text', expectedName: 'text' },
  returns: result.boolean,
  access: 'write',
  declare: sql`reasonlet mnemosyne.reasonlets;`,
  body: sql`
    reasonlet := mnemosyne.lock_reasonlet(_scope, _reasonlet_id);
    IF reasonlet.definition_key IS NOT NULL THEN
      ${raise('InvalidState', 'a defined procedure takes its name from define')};
    ELSIF reasonlet.status = 'retired' THEN
      ${raise('InvalidState', 'a retired Reasonlet cannot be renamed')};
    ELSIF reasonlet.name <> _expected_name THEN
      RETURN to_json(false);
    END IF;

    UPDATE mnemosyne.reasonlets SET name = _name, renamed_at = clock_timestamp()
    WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope) AND status <> 'retired';
    RETURN to_json(true);`,
});

export const routines = [renameRoutine];

export const rename = operation(
  renameInput,
  async ({ database }, { expected, ...input }, options) => {
    const done = await database.call(
      renameRoutine,
      { ...input, expectedName: expected?.name },
      options,
    );
    if (!done) throw staleError('the name');
  },
);
