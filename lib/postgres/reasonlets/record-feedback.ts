import { staleError } from '../../model/result.js';
import { feedbackInput } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';

/** A null leaves its field as it is. */
const applyFeedback = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.apply_feedback(
    _scope text, _execution_id uuid, _worked boolean,
    _utility float8, _correctness float8, _reusability float8, _comment text
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    run mnemosyne.executions := mnemosyne.lock_execution(_scope, _execution_id);
    was text := mnemosyne.verdict_letter(run);
    -- An agent's task, for example. What is said of it counts when it ends.
    is_early boolean := run.status = 'active' AND run.reasonlet_id IS NULL;
  BEGIN
    IF was = '-' AND NOT is_early THEN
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

    IF is_early AND _worked IS NOT NULL THEN
      -- An agent's run that has ended may be waiting for just this verdict.
      UPDATE mnemosyne.open_runs SET due_at = statement_timestamp()
      WHERE (scope, execution_id) = (_scope, _execution_id) AND ending IS NOT NULL;
    ELSIF mnemosyne.verdict_letter(run) <> was AND NOT is_early THEN
      PERFORM mnemosyne.count_run(run, was, mnemosyne.verdict_letter(run));
      IF _worked <> (was IN ('s', 'S')) THEN
        PERFORM mnemosyne.revise_cue(run, _worked);
        PERFORM mnemosyne.revise_lesson_reports(run, _worked);
      END IF;
    END IF;
  END $$;`;

/** Locks a run, and tells whether its feedback is still what a person saw. */
const feedbackIsAsSeen = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.feedback_is_as_seen(_scope text, _id uuid, _seen jsonb)
  RETURNS boolean LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM mnemosyne.lock_execution(_scope, _id);
    RETURN _seen = jsonb_strip_nulls(jsonb_build_object(
      'worked', human_success, 'utility', utility, 'correctness', correctness,
      'reusability', reusability, 'comment', comment))
    FROM mnemosyne.executions WHERE (scope, id) = (_scope, _id);
  END $$;`;

/** False if the run's feedback is not as the caller expected. */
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
    expected: 'jsonb',
  },
  returns: result.boolean,
  access: 'write',
  body: sql`
    IF _expected IS NOT NULL THEN
      IF NOT mnemosyne.feedback_is_as_seen(_scope, _execution_id, _expected) THEN
        RETURN to_json(false);
      END IF;
    END IF;
    PERFORM mnemosyne.apply_feedback(
      _scope, _execution_id, _worked, _utility, _correctness, _reusability, _comment);
    RETURN to_json(true);`,
});

export const routines = [applyFeedback, feedbackIsAsSeen, recordFeedbackRoutine];

export const recordFeedback = operation(feedbackInput, async ({ database }, input, options) => {
  const expected = input.expected === null ? {} : input.expected;
  const done = await database.call(recordFeedbackRoutine, { ...input, expected }, options);
  if (!done) throw staleError('the feedback');
});
