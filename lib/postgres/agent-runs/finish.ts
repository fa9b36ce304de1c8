import { effectiveVerdict } from '../../model/execution.js';
import { check } from '../../model/fields.js';
import { attempt, unwrap } from '../../model/result.js';
import type { CallOptions, CaptureOptions } from '../../store/call-options.js';
import type { FinishRunInput, FinishRunReceipt } from '../../store/run.store.js';
import { rememberInput } from '../../store/store.schemas.js';
import type { ExecutionRef } from '../../store/store.types.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import {
  CANCELLED,
  completionArguments,
  ENDING_PARAMETERS,
  endingResult,
  endRun,
} from '../executions/finish.js';
import { EXECUTION_REF } from '../executions/read.js';
import { cuesIn } from '../reasonlets/learn-cues.js';
import { checkedRecordColumns, runColumns } from './start.js';

const finished = result.row({ executionId: result.text, ended: endingResult });

/**
 * The one way in which an agent's run ends. `_run` is given if it may never have been saved. Gives
 * null if the run had finished, or has changed since `_revision`.
 */
const finishRoutine = new Routine({
  name: 'finish_agent_run',
  parameters: {
    ...ENDING_PARAMETERS,
    revision: 'text',
    run: 'jsonb',
    facts: 'jsonb',
    trusted: 'boolean',
  },
  returns: result.optional(finished),
  access: 'write',
  dated: true,
  usesVectors: '_embedding IS NOT NULL',
  declare: sql`
    ended json;
    run_ended_at timestamptz;`,
  body: sql`
    IF _run IS NULL THEN
      PERFORM mnemosyne.require_execution(_scope, _execution_id);
    ELSE
      PERFORM mnemosyne.refuse_if_erased(_scope, _run ->> 'subject_id', _began_at);
      IF NOT mnemosyne.start_agent_run(_scope, _run) AND _run ? 'key_digest' THEN
        SELECT id INTO _execution_id FROM mnemosyne.executions
        WHERE (key_digest, scope) = (_run ->> 'key_digest', _scope);
      END IF;
    END IF;
    IF NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision) THEN
      RETURN NULL;
    END IF;
    ended := ${endRun};
    IF _facts IS NOT NULL THEN
      SELECT e.ended_at INTO run_ended_at FROM mnemosyne.executions e
      WHERE (scope, id) = (_scope, _execution_id);
      INSERT INTO mnemosyne.run_facts (scope, execution_id, ended_at, trusted, facts)
      VALUES (_scope, _execution_id, run_ended_at, _trusted, _facts);
    END IF;
    RETURN ${finished.of({ executionId: '_execution_id', ended: 'ended' })};`,
});

/** Takes a task that was completed since a given time off its Reasonlet. It keeps its verdict. */
export const unlearnRoutine = new Routine({
  name: 'unlearn_task',
  parameters: { ...EXECUTION_REF, since: 'timestamptz' },
  returns: result.nothing,
  access: 'write',
  declare: sql`run mnemosyne.executions;`,
  body: sql`
    run := mnemosyne.lock_execution(_scope, _execution_id);
    IF run.reasonlet_id IS NOT NULL AND run.ended_at >= _since THEN
      UPDATE mnemosyne.executions SET reasonlet_id = NULL, run_number = NULL
      WHERE (scope, id) = (_scope, _execution_id);
      PERFORM mnemosyne.count_run(run, mnemosyne.verdict_letter(run), '-');
      PERFORM mnemosyne.revise_cue(run, false);
      DELETE FROM mnemosyne.run_facts WHERE (scope, execution_id) = (_scope, _execution_id);
    END IF;
    RETURN NULL;`,
});

export const routines = [finishRoutine, unlearnRoutine];

export async function cancelRun({ database }: Context, ref: ExecutionRef, options: CallOptions) {
  const args = { ...ref, ending: CANCELLED };
  const cancelled = await attempt(() => database.call(finishRoutine, args, options));
  // An erase may have taken it meanwhile.
  if (!cancelled.ok && cancelled.error.code !== 'NotFound') unwrap(cancelled);
}

export async function finishRun(
  context: Context,
  input: FinishRunInput,
  options: CaptureOptions,
): Promise<FinishRunReceipt | undefined> {
  const { scope, executionId, provenance, outcome, evaluation, errors, procedure, endedAt } = input;
  const judged = outcome && {
    scope,
    provenance,
    outcome,
    evaluation,
    errors,
    record: input.record,
  };
  const learned = judged && procedure && check(rememberInput, { ...procedure, ...judged });
  const completion =
    judged && (await completionArguments(context, { ...judged, ...learned, executionId }, options));
  const args = {
    scope,
    executionId,
    ...completion,
    revision: input.revision?.savedAt,
    run: input.mayBeNew ? { ...runColumns(input), started_at: endedAt } : undefined,
    ending: {
      ...(completion?.ending ?? CANCELLED),
      ...checkedRecordColumns(input.record),
      ended_at: endedAt,
    },
    facts: input.facts,
    trusted: !options.reviewLessons,
    steps: input.steps && { ...input.steps, endedAt },
  };
  const done = await context.database.call(finishRoutine, args, options);
  if (!done) return undefined;

  context.indexer.note(scope, cuesIn(completion?.phrasing), options);
  const { remembered, worked } = done.ended;
  const verdict = outcome && effectiveVerdict(outcome, evaluation, { worked });
  return { executionId: done.executionId, verdict, remembered };
}
