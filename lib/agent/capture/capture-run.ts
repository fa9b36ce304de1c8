import { randomUUID } from 'node:crypto';
import type { RunRecord } from '../../model/run-record.js';
import type { CallOptions } from '../../store/call-options.js';
import type { DeclaredTools, Turn } from '../../transcript/transcript.js';
import type { AgentSettings } from '../agent-memory.options.js';
import type { AgentContext } from '../agent.context.js';
import { codeOf } from '../agent.monitor.js';
import type { CaptureReport } from '../agent.types.js';
import { isUnderHoldout } from '../holdout/draw.js';
import { attribute } from '../steps/attribution.js';
import { pathOf } from '../steps/chain.js';
import { continuedTurns } from '../steps/continued-turns.js';
import { markFailures, toOutline } from '../steps/outline.js';
import { withoutText } from '../steps/tool-errors.js';
import type { Job } from './capture.queue.js';
import { capturedCalls, screenRun } from './ended-run.js';
import type { EndedRun } from './ended-run.js';
import { judgeAndStore } from './judge-run.js';
import { underLease } from './lease.js';
import { judgeOf } from './run-state.js';
import type { RunState, StoredEnding } from './run-state.js';

/** A call of an agent that is no part of a task, with the turns that came before it. */
export interface Conversation extends Omit<
  EndedRun,
  'outline' | 'calls' | 'outcome' | 'judge' | 'draw'
> {
  turns: Turn[];
  /** The request without the earlier turns' words. */
  latestRequest: string | undefined;
  tools: DeclaredTools;
  record?: RunRecord;
}

/** Captures a conversation's last turn. The run is in the database before its judge is asked. */
export async function captureRun(
  context: AgentContext,
  job: Job,
  conversation: Conversation,
  startedAt: number,
): Promise<CaptureReport> {
  const { runs, settings } = context;
  const request = await storableRequest(context, job, conversation);
  if (request === undefined) return { status: 'skipped', reason: 'no_question' };
  const run = toEndedRun({ ...conversation, question: request }, settings);
  const { record } = conversation;
  const { scope, provenance, outline, durationMs, draw, errors } = run;
  const ref = { scope, executionId: randomUUID() };
  const screened = await screenRun(context, job, run).catch(async (error: unknown) => {
    if (isUnderHoldout(draw) && codeOf(error) === 'Blocked') {
      const unjudged = { ...ref, provenance, record };
      await job.write((options) => runs!.addUnlearned(unjudged, { ...options, startedAt }));
    }
    throw error;
  });
  if (!screened) {
    await reportErrors(context, job, run, startedAt);
    return { status: 'skipped', reason: 'no_tools' };
  }
  if (!runs || run.outcome) {
    return judgeAndStore(context, job, screened, {
      idempotencyKey: ref.executionId,
      startedAt,
      record,
    });
  }

  const { question, answer } = screened.capture;
  const judge = judgeOf(settings);
  // A success function reads tool values, which are never stored. So no other process can ask it.
  const canResume = judge === 'evaluator';
  const ending: StoredEnding = { at: Date.now(), judge, ...(canResume && { answer, durationMs }) };
  const turn = {
    id: ref.executionId,
    question,
    outline,
    offered: run.offered.map(({ id }) => id),
    errors: errors?.map(withoutText),
  };
  const state: RunState = { turns: canResume ? [turn] : [], ending, draw };
  const { leaseMs } = settings.queue;
  await job.write((options) =>
    runs.save({ ...ref, provenance, state, leaseMs, record, errors }, { ...options, startedAt }),
  );
  job.markSaved();

  const giveUp = (options: CallOptions) => runs.cancel(ref, options);
  return underLease(context, { ...ref, endedAt: ending.at, canResume, giveUp }, async () => {
    const report = await judgeAndStore(context, job, screened, ref);
    if (report.status !== 'skipped') return report;
    if (isUnderHoldout(draw)) await job.write(giveUp);
    else await job.write((options) => runs.discard(ref, options));
    return report;
  });
}

async function storableRequest({ runs }: AgentContext, job: Job, conversation: Conversation) {
  const { scope, provenance, question, latestRequest } = conversation;
  if (!runs || question === latestRequest) return question;
  const mayBeErased = await job.write((options) =>
    runs.wasErasedLately(scope, provenance, options),
  );
  return mayBeErased ? latestRequest : question;
}

/** A run in which no call worked teaches no procedure, but its errors count towards lessons. */
async function reportErrors(
  { runs, pipeline }: AgentContext,
  job: Job,
  { scope, provenance, question, outline, errors }: EndedRun,
  startedAt: number,
): Promise<void> {
  if (!runs || !errors) return;
  const capture = { scope, provenance, question, calls: capturedCalls(outline) };
  await job.retry((options) => pipeline.screen(capture, options));
  const run = { scope, executionId: randomUUID(), provenance, errors };
  await job.write((options) => runs.reportErrors(run, { ...options, startedAt }));
}

/** Earlier turns count if the last one continues them, or if together they follow a procedure. */
function toEndedRun(
  { turns, tools, record, latestRequest, ...run }: Conversation,
  settings: AgentSettings,
): EndedRun {
  const observed = turns.map((turn) => {
    const steps = markFailures(turn.steps ?? [], settings);
    return { ...turn, steps, outline: toOutline(steps, tools, settings) };
  });
  const draw = record?.draw;
  // Under a holdout, which calls the judge sees must not depend on what only one group is shown.
  const offered = run.offered.filter(({ definitionKey }) => definitionKey ?? !isUnderHoldout(draw));
  const whole = { ...run, offered, outline: observed.flatMap(({ outline }) => outline) };
  const isFollowed = turns.length > 1 && attribute(whole, settings.ignoreTools)?.followed;
  const counted = isFollowed ? observed : continuedTurns(observed);
  const outline = counted.flatMap((turn) => turn.outline);
  const before = pathOf(counted.slice(0, -1).flatMap((turn) => turn.outline)).length;
  const after = pathOf(outline).length;
  return {
    ...run,
    draw,
    judge: settings.success!,
    outline,
    turnCues: [{ question: run.question, turn: [before, after, after] }],
    calls: counted.flatMap(({ steps }) => steps.flat()),
    outcome: run.cutShort ? { success: false } : undefined,
  };
}
