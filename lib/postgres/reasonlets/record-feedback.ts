import type * as z from 'zod';
import type { CallOptions } from '../../store/call-options.js';
import type { feedbackInput } from '../../store/store.schemas.js';
import { raise, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';

const recordFeedbackRoutine = new Routine({
  name: 'record_feedback',
  parameters: {
    scope: 'text',
    executionId: 'uuid',
    worked: 'boolean',
    utility: 'float8',
    correctness: 'float8',
    reusability: 'float8',
    comment: 'text',
  },
  access: 'write',
  declare: sql`
    run mnemosyne.executions;
    was text;`,
  body: sql`
    run := mnemosyne.lock_execution(_scope, _execution_id);
    was := mnemosyne.verdict_letter(run);
    IF was = '-' THEN
      ${raise('InvalidState', 'the execution is %, so it has no outcome to judge', 'run.status')};
    END IF;

    run.human_success := coalesce(_worked, run.human_success);
    UPDATE mnemosyne.executions SET
      human_success = run.human_success,
      utility = coalesce(_utility, utility),
      correctness = coalesce(_correctness, correctness),
      reusability = coalesce(_reusability, reusability),
      comment = coalesce(_comment, comment)
    WHERE (scope, id) = (_scope, _execution_id);

    IF mnemosyne.verdict_letter(run) <> was THEN
      PERFORM mnemosyne.count_run(run, was, mnemosyne.verdict_letter(run));
      IF _worked <> (was IN ('s', 'S')) THEN
        PERFORM mnemosyne.revise_cue(run, _worked);
      END IF;
    END IF;
    RETURN NULL;`,
});

export const routines = [recordFeedbackRoutine];

export async function recordFeedback(
  { database }: Context,
  input: z.output<typeof feedbackInput>,
  options?: CallOptions,
): Promise<void> {
  await database.call(recordFeedbackRoutine, input, options);
}
