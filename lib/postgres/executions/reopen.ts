import { executionRef } from '../../store/store.schemas.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';
import { EXECUTION_REF } from './read.js';
import { changed, transitionResult, unchanged } from './transition.js';

const reopenRoutine = new Routine({
  name: 'reopen_execution',
  parameters: EXECUTION_REF,
  returns: transitionResult,
  access: 'write',
  declare: sql`
    run mnemosyne.executions;
    reopened timestamptz;`,
  body: sql`
    run := mnemosyne.lock_execution(_scope, _execution_id);
    IF run.status = 'active' THEN
      RETURN ${unchanged('run.status')};
    ELSIF run.status <> 'failed' THEN
      ${raise('InvalidState', 'only a failed run can be reopened; this one is %', 'run.status')};
    ELSIF run.children_pruned THEN
      ${raise('InvalidState', 'the run cannot be reopened: its children were pruned')};
    END IF;

    reopened := clock_timestamp();
    -- The rows themselves are asked, since an operator may have deleted them by hand.
    UPDATE mnemosyne.positions SET updated_at = reopened
    WHERE (scope, execution_id) = (_scope, _execution_id) AND (next_ordinal = 0 OR EXISTS (
      SELECT FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, _execution_id)));
    IF NOT FOUND THEN
      ${raise('InvalidState', 'the run cannot be reopened: its leftovers were pruned')};
    END IF;

    PERFORM mnemosyne.hold_unretired(_scope, run.reasonlet_id);
    UPDATE mnemosyne.executions
    SET status = 'active', run_number = NULL, agent_success = NULL, human_success = NULL
    WHERE (scope, id) = (_scope, _execution_id);
    PERFORM mnemosyne.count_run(run, mnemosyne.verdict_letter(run), '-');
    RETURN ${changed(`'active'`)};`,
});

export const routines = [reopenRoutine];

export const reopen = operation(executionRef, calling(reopenRoutine));
