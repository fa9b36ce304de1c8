import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { EXECUTION_REF } from '../executions/read.js';

/**
 * Learns from the errors of a run that teaches no procedure. With a status the run is stored too,
 * for the report to count. A retry changes nothing.
 */
export const addUnlearnedRoutine = new Routine({
  name: 'add_unlearned_run',
  parameters: { scope: 'text', run: 'jsonb', lessons: 'jsonb' },
  returns: result.nothing,
  access: 'write',
  dated: true,
  declare: sql`
    run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);`,
  body: sql`
    PERFORM mnemosyne.refuse_if_erased(_scope, run.subject_id, _began_at);
    run.ended_at := clock_timestamp();
    run.started_at := run.ended_at;
    IF run.status IS NOT NULL THEN
      PERFORM mnemosyne.insert_executions(run);
    END IF;
    PERFORM mnemosyne.learn_lessons(run, _lessons);
    RETURN NULL;`,
});

export const removeUnlearnedRoutine = new Routine({
  name: 'remove_unlearned_run',
  parameters: EXECUTION_REF,
  returns: result.nothing,
  access: 'write',
  body: sql`
    DELETE FROM mnemosyne.executions
    WHERE (scope, id) = (_scope, _execution_id) AND status = 'cancelled';
    RETURN NULL;`,
});

export const routines = [addUnlearnedRoutine, removeUnlearnedRoutine];
