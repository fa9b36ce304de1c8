import type * as z from 'zod';
import { effectiveVerdict } from '../../model/execution.js';
import type { Evaluation, Provenance } from '../../model/execution.js';
import { MnemosyneException } from '../../model/result.js';
import type { CallOptions, CaptureOptions } from '../../store/call-options.js';
import type { completeInput, failInput } from '../../store/executions.schemas.js';
import type { Completion, EndInput, Transition } from '../../store/executions.types.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { RECORD_COLUMNS, recordColumns } from '../impact/record-columns.js';
import { lessonsArgument } from '../lessons/learn.js';
import { CUE_PARAMETERS, cueArguments, cuesIn } from '../reasonlets/learn-cues.js';
import { graphReceiptResult } from '../reasonlets/receipts.js';
import type { StepsUpdate } from '../reasonlets/recent-steps.js';
import { outcomeColumns } from '../shared/execution-rows.js';
import { capturedReasonletColumns } from '../shared/reasonlet-rows.js';
import { columnsOf } from '../shared/stored-fields.js';
import { EXECUTION_REF, getExecution, ownerOf } from './read.js';
import { changed, transitionResult, unchanged } from './transition.js';

const finished = result.row({
  transition: transitionResult,
  remembered: result.optional(graphReceiptResult),
  /** What a person said while the run was active. */
  worked: result.optional(result.boolean),
});

const finishRoutine = new Routine({
  name: 'finish_execution',
  parameters: {
    ...EXECUTION_REF,
    revision: 'text',
    ending: 'jsonb',
    reasonlet: 'jsonb',
    steps: 'jsonb',
    ...CUE_PARAMETERS,
    lessons: 'jsonb',
  },
  returns: finished,
  access: 'write',
  usesVectors: '_embedding IS NOT NULL',
  declare: sql`
    run mnemosyne.executions;
    reasonlet record;
    remembered jsonb;`,
  body: sql`
    run := mnemosyne.lock_execution(_scope, _execution_id);
    IF run.status <> 'active'
       OR (_revision IS NOT NULL AND NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision)) THEN
      RETURN ${finished.of({ transition: unchanged('run.status'), remembered: 'NULL', worked: 'NULL' })};
    END IF;
    run := jsonb_populate_record(run, _ending);
    run.ended_at := clock_timestamp();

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
    IF run.verdict_due_at IS NOT NULL THEN
      PERFORM mnemosyne.end_wait_for_verdict(_scope, _execution_id);
    END IF;
    PERFORM mnemosyne.learn_lessons(run, _lessons);
    RETURN ${finished.of({ transition: changed('run.status'), remembered: 'remembered', worked: 'run.human_success' })};`,
});

export const routines = [finishRoutine];

export async function complete(
  context: Context,
  input: z.output<typeof completeInput>,
  callOptions: CaptureOptions,
): Promise<Completion> {
  const { scope, outcome, graph, name, answer } = input;
  const execution = await getExecution(context, input, callOptions);
  if (execution.status !== 'active') return { changed: false, status: execution.status };
  if (execution.question === null && input.embedding !== undefined) {
    throw new MnemosyneException('Validation', 'embedding: the execution began without a question');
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
  return completePrepared(context, { ...input, ...prepared, provenance, embedding }, options);
}

interface PreparedCompletion extends z.output<typeof completeInput> {
  provenance: Provenance;
  question?: string;
  evaluation?: Evaluation;
  steps?: StepsUpdate;
  /** Of the agent's run that was judged. One that has changed since stays active. */
  revision?: string;
}

/** Completes a run that the guard, the embedder and the evaluator have seen. */
export async function completePrepared(
  context: Context,
  input: PreparedCompletion,
  options: CaptureOptions,
): Promise<Completion> {
  const { scope, executionId, revision, provenance, outcome, evaluation, graph, steps } = input;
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
  const args = { scope, executionId, revision, ending, lessons, reasonlet, steps, ...cue };
  const { transition, remembered, worked } = await context.database.call(
    finishRoutine,
    args,
    options,
  );
  if (!transition.changed) return transition;
  context.indexer.note(scope, cuesIn(cue?.phrasing), options);
  const completion = { ...transition, verdict: effectiveVerdict(outcome, evaluation, { worked }) };
  return remembered ? { ...completion, remembered: { ...remembered, executionId } } : completion;
}

export async function fail(
  context: Context,
  { failure, record, ...ref }: z.output<typeof failInput>,
  options?: CallOptions,
): Promise<Transition> {
  const ending = {
    status: 'failed',
    failure: await context.payloads.seal(failure, await ownerOf(context, ref, options)),
    ...outcomeColumns({ success: false }),
    ...recordColumns(record),
  };
  return (await context.database.call(finishRoutine, { ...ref, ending }, options)).transition;
}

export async function cancel(
  { database }: Context,
  { record, ...ref }: EndInput,
  options?: CallOptions,
): Promise<Transition> {
  const ending = { status: 'cancelled', human_success: null, ...recordColumns(record) };
  return (await database.call(finishRoutine, { ...ref, ending }, options)).transition;
}
