import { uuidOf } from '../../model/json.js';
import type { CallOptions } from '../../store/call-options.js';
import type { AgentContext } from '../agent.context.js';
import { isUnderHoldout } from '../holdout/draw.js';
import type { Job } from './capture.queue.js';
import type { EndedRun, RunHandle } from './ended-run.js';
import { OpenRun } from './open-run.js';

/** Cancels a run. One that was never saved is stored only under a holdout, for `impact` to count. */
export async function leaveUnjudged(
  { runs }: AgentContext,
  { scope, provenance, executionId, key, record, draw, saved, startedAt }: RunHandle,
  options: CallOptions,
): Promise<void> {
  if (saved) return runs.cancel({ scope, executionId }, options);
  if (!isUnderHoldout(draw)) return;
  const run = { scope, provenance, executionId, key, record, mayBeNew: true };
  await runs.finish(run, { ...options, startedAt });
}

/**
 * Cancels a run that called no tool, and keeps its facts. Without such runs, a look-up that takes no
 * argument would seem to be needed for every request.
 */
export async function leaveFacts(
  { runs, rules }: AgentContext,
  job: Job,
  run: RunHandle & Pick<EndedRun, 'endedAt' | 'isInBatch'>,
  facts: object,
): Promise<void> {
  const { scope, provenance, executionId, record, endedAt, saved, startedAt } = run;
  // The log's own key stays free, for when the conversation has gone on.
  const key = run.key && uuidOf(['facts', run.key]);
  const cancelled = {
    scope,
    provenance,
    executionId,
    key,
    record,
    endedAt,
    facts,
    mayBeNew: !saved,
  };
  await job.write((options) => runs.finish(cancelled, { ...options, startedAt }));
  if (!run.isInBatch) await rules.noteRun(job, scope);
}

/**
 * Ends the wait for a verdict that will not come. A task opens again, so that it can be finished with
 * an outcome, unless it has another ending by now. Any other run is kept only under a holdout.
 */
export async function stopWaiting(
  context: AgentContext,
  run: RunHandle & Pick<EndedRun, 'ending'>,
  options: CallOptions,
): Promise<void> {
  const { scope, executionId, saved, draw, ending } = run;
  if (saved?.isTask) {
    await new OpenRun(context, { scope, executionId }).update(
      ({ state }) =>
        state && state.ending?.id === ending.id
          ? { state: { ...state, ending: undefined } }
          : undefined,
      options,
    );
  } else if (isUnderHoldout(draw)) {
    await leaveUnjudged(context, run, options);
  } else if (saved) {
    await context.runs.discard({ scope, executionId }, options);
  }
}
