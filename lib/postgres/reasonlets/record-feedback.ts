import { feedbackInput } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { raise, raiseStale, Routine, sql } from '../connection/routine.js';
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
    taught text;
  BEGIN
    IF was = '-' AND NOT is_early THEN
      ${raise('InvalidState', 'the run is %, so it has no outcome to judge', 'run.status')};
    END IF;

    IF NOT _worked THEN
      -- A failure withdraws the run's cue, but whoever looks into it needs the question.
      SELECT question INTO taught FROM mnemosyne.cues
      WHERE (execution_id, scope) = (_execution_id, _scope) ORDER BY id LIMIT 1;
    END IF;

    run.human_success := coalesce(_worked, run.human_success);
    UPDATE mnemosyne.executions SET
      human_success = run.human_success,
      utility = coalesce(_utility, utility),
      correctness = coalesce(_correctness, correctness),
      reusability = coalesce(_reusability, reusability),
      comment = coalesce(_comment, comment),
      question = coalesce(question, taught),
      has_leftovers = has_leftovers OR taught IS NOT NULL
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
  returns: result.nothing,
  access: 'write',
  body: sql`
    IF _expected IS NOT NULL THEN
      PERFORM mnemosyne.lock_execution(_scope, _execution_id);
      IF _expected <> (
        SELECT jsonb_strip_nulls(jsonb_build_object(
          'worked', human_success, 'utility', utility, 'correctness', correctness,
          'reusability', reusability, 'comment', comment))
        FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id)
      ) THEN
        ${raiseStale('the feedback')};
      END IF;
    END IF;
    PERFORM mnemosyne.apply_feedback(
      _scope, _execution_id, _worked, _utility, _correctness, _reusability, _comment);
    RETURN NULL;`,
});

export const routines = [applyFeedback, recordFeedbackRoutine];

export const recordFeedback = operation(feedbackInput, ({ database }, input, options) => {
  const expected = input.expected === null ? {} : input.expected;
  return database.call(recordFeedbackRoutine, { ...input, expected }, options);
});
