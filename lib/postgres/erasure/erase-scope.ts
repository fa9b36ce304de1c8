import { scopeRef } from '../../store/store.schemas.js';
import { Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';
import { eraseReport } from './isolation.js';

const eraseScopeRoutine = new Routine({
  name: 'erase_scope',
  parameters: { scope: 'text' },
  returns: eraseReport,
  access: 'erase',
  slow: true,
  declare: sql`
    reasonlets bigint;
    executions bigint;`,
  body: sql`
    PERFORM mnemosyne.require_read_committed();
    -- Row-level security would let the deletes find nothing, but it refuses this trial insert.
    PERFORM mnemosyne.fail_on_hidden_marker(_scope, '');
    DELETE FROM mnemosyne.executions WHERE scope = _scope;
    GET DIAGNOSTICS executions = ROW_COUNT;
    DELETE FROM mnemosyne.reasonlets WHERE scope = _scope;
    GET DIAGNOSTICS reasonlets = ROW_COUNT;
    DELETE FROM mnemosyne.spent_keys WHERE scope = _scope;
    DELETE FROM mnemosyne.lessons WHERE scope = _scope;
    DELETE FROM mnemosyne.lesson_reports WHERE scope = _scope;
    DELETE FROM mnemosyne.rules WHERE scope = _scope;
    DELETE FROM mnemosyne.hash_keys WHERE scope = _scope;
    DELETE FROM mnemosyne.erased_subjects WHERE scope = _scope;
    PERFORM mnemosyne.mark_erased(_scope, NULL);
    RETURN ${eraseReport.of({ reasonlets: 'reasonlets', executions: 'executions' })};`,
});

export const routines = [eraseScopeRoutine];

export const eraseScope = operation(scopeRef, calling(eraseScopeRoutine));
