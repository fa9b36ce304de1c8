import type * as z from 'zod';
import { effectiveVerdict } from '../../model/execution.js';
import type { Evaluation, Provenance } from '../../model/execution.js';
import { MnemosyneException } from '../../model/result.js';
import type { CaptureOptions } from '../../store/call-options.js';
import { cancelInput, completeInput, failInput } from '../../store/executions.schemas.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { RECORD_COLUMNS, recordColumns } from '../impact/record-columns.js';
import { lessonsArgument } from '../lessons/learn.js';
import { operation } from '../operation.js';
import { CUE_PARAMETERS, cueArguments, cuesIn } from '../reasonlets/learn-cues.js';
import { graphReceiptResult } from '../reasonlets/receipts.js';
import { outcomeColumns } from '../shared/execution-rows.js';
import { capturedReasonletColumns } from '../shared/reasonlet-rows.js';
import { columnsOf } from '../shared/stored-fields.js';
import { EXECUTION_REF, getExecution, ownerOf } from './read.js';
import { changed, transitionResult, unchanged } from './transition.js';

export const endingResult = result.row({
  transition: transitionResult,
  remembered: result.optional(graphReceiptResult),
  /** What a person said while the run was active. */
  worked: result.optional(result.boolean),
});

export const ENDING_PARAMETERS = {
  ...EXECUTION_REF,
  ending: 'jsonb',
  reasonlet: 'jsonb',
  steps: 'jsonb',
  ...CUE_PARAMETERS,
  lessons: 'jsonb',
} as const;

export const CANCELLED = { status: 'cancelled', human_success: null };

/** Ends an active execution, for a routine that has {@link ENDING_PARAMETERS}. */
export const endRun = sql`
  mnemosyne.end_execution(_scope, _execution_id, _ending, _reasonlet, _steps,
    _phrasing, _generation, _embedding, _sketch, _lessons)`;

const endExecution = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.end_execution(
    _scope text, _execution_id uuid, _ending jsonb, _reasonlet jsonb, _steps jsonb,
    _phrasing jsonb, _generation integer, _embedding vector, _sketch bit, _lessons jsonb
  ) RETURNS json LANGUAGE plpgsql AS $$
  DECLARE
    run mnemosyne.executions;
    reasonlet record;
    remembered jsonb;
  BEGIN
    run := mnemosyne.lock_execution(_scope, _execution_id);
    IF run.status <> 'active' THEN
      RETURN ${endingResult.of({ transition: unchanged('run.status'), remembered: 'NULL', worked: 'NULL' })};
    END IF;
    run := jsonb_populate_record(run, _ending);
    run.ended_at := least((_ending ->> 'ended_at')::timestamptz, clock_timestamp());

    IF _reasonlet IS NOT NULL THEN
      reasonlet := mnemosyne.find_or_create_reasonlet(mnemosyne.to_reasonlet_row(
        _scope, jsonb_build_object('parent_id', run.reasonlet_id) || _reasonlet),
        _generation, _embedding);
      run.reasonlet_id := reasonlet.id;
      remembered := mnemosyne.graph_receipt(
        reasonlet.kind, reasonlet.id, reasonlet.version, reasonlet.status);
      PERFORM mnemosyne.update_recent_steps(_scope, run.reasonlet_id, _steps);
    ELSIF run.reasonlet_id IS NOT NULL THEN
      reasonlet := mnemosyne.hold_reasonlet(_scope, run.reasonlet_id, 'reasonletId');
    END IF;

    IF run.reasonlet_id IS NOT NULL AND run.status <> 'cancelled' THEN
      run.run_number := mnemosyne.count_run(run, '-', mnemosyne.verdict_letter(run));
      PERFORM mnemosyne.learn_cue(
        run, reasonlet.status, (remembered ->> 'kind' <> 'execution_only') IS TRUE,
        jsonb_build_object('intent', reasonlet.intent) || _phrasing,
        _generation, _embedding, _sketch);
    END IF;

    UPDATE mnemosyne.executions SET
      (status, ended_at, reasonlet_id, run_number, result, failure,
       agent_success, duration_ms, score, evaluator_success, evaluator_score, human_success)
    = (run.status, run.ended_at, run.reasonlet_id, run.run_number, run.result, run.failure,
       run.agent_success, run.duration_ms, run.score, run.evaluator_success, run.evaluator_score,
       run.human_success)
    WHERE (scope, id) = (_scope, _execution_id);
    IF _ending ? 'record' THEN
      UPDATE mnemosyne.executions
      SET (${columnsOf(RECORD_COLUMNS)})
        = (${columnsOf(RECORD_COLUMNS, 'run')})
      WHERE (scope, id) = (_scope, _execution_id);
    END IF;
    -- What an agent kept for the verdict goes, the answer above all.
    DELETE FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, _execution_id);
    PERFORM mnemosyne.learn_lessons(run, _lessons);
    RETURN ${endingResult.of({ transition: changed('run.status'), remembered: 'remembered', worked: 'run.human_success' })};
  END $$;`;

const finishRoutine = new Routine({
  name: 'finish_execution',
  parameters: ENDING_PARAMETERS,
  returns: endingResult,
  access: 'write',
  usesVectors: '_embedding IS NOT NULL',
  body: sql`RETURN ${endRun};`,
});

export const routines = [endExecution, finishRoutine];

export const complete = operation(completeInput, async (context, input, callOptions) => {
  const { scope, outcome, graph, name, answer } = input;
  const execution = await getExecution(context, input, callOptions);
  if (execution.status !== 'active') return { changed: false, status: execution.status };
  if (execution.question === null && input.embedding !== undefined) {
    throw new MnemosyneException('Validation', 'embedding: the run began without a question');
  }

  const { provenance } = execution;
  const begun = {
    question: execution.question ?? undefined,
    reasonletId: execution.reasonletId ?? undefined,
  };
  const { options, ...prepared } = await context.pipeline.prepare(
    { scope, provenance, outcome, graph, name, answer, intent: input.intent, ...begun },
    callOptions,
  );
  const embedding = input.embedding ?? prepared.embedding;
  const whole = { ...input, ...prepared, provenance, embedding };
  const args = await completionArguments(context, whole, options);
  const ended = await context.database.call(finishRoutine, args, options);
  const { transition, remembered, worked } = ended;
  if (!transition.changed) return transition;

  context.indexer.note(scope, cuesIn(args.phrasing), options);
  const verdict = effectiveVerdict(outcome, prepared.evaluation, { worked });
  const completion = { ...transition, verdict };
  const { executionId } = input;
  return remembered ? { ...completion, remembered: { ...remembered, executionId } } : completion;
});

interface PreparedCompletion extends z.output<typeof completeInput> {
  provenance: Provenance;
  question?: string;
  evaluation?: Evaluation;
}

/** For a run that the guard, the embedder and the evaluator have seen. */
export async function completionArguments(
  context: Context,
  input: PreparedCompletion,
  options: CaptureOptions,
) {
  const { scope, executionId, provenance, outcome, evaluation, graph } = input;
  const { question, embedding } = input;
  const owner = { scope, subjectId: provenance.subjectId };
  const cue =
    question !== undefined && embedding !== undefined
      ? await cueArguments(context, { ...input, ...owner, question }, options)
      : undefined;
  const requireReview = context.requireReview || options.requireReview === true;
  const reasonlet = graph && capturedReasonletColumns({ ...input, graph }, requireReview);
  const ending = {
    status: 'completed',
    result: await context.payloads.seal(input.result, owner),
    ...outcomeColumns(outcome, evaluation),
    ...recordColumns(input.record),
  };

  const lessons = await lessonsArgument(context, input, options);
  return { scope, executionId, ending, lessons, reasonlet, ...cue };
}

export const fail = operation(failInput, async (context, { failure, record, ...ref }, options) => {
  const ending = {
    status: 'failed',
    failure: await context.payloads.seal(failure, await ownerOf(context, ref, options)),
    ...outcomeColumns({ success: false }),
    ...recordColumns(record),
  };
  return (await context.database.call(finishRoutine, { ...ref, ending }, options)).transition;
});

export const cancel = operation(cancelInput, async ({ database }, { record, ...ref }, options) => {
  const ending = { ...CANCELLED, ...recordColumns(record) };
  return (await database.call(finishRoutine, { ...ref, ending }, options)).transition;
});
