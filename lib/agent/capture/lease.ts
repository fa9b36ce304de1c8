import { isRetryable } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';
import type { AgentContext } from '../agent.context.js';
import type { CaptureReport } from '../agent.types.js';
import type { EndedRun, RunHandle } from './ended-run.js';
import { JudgeFailed } from './judge.js';
import { stopWaiting } from './unjudged.js';

/** A run that has had no verdict for this long is given up, and its answer deleted. */
export const LONGEST_WAIT_MS = 24 * 3_600_000;
/** Tidying up after a failure must not hold up a shutdown. A lease runs out by itself anyway. */
export const cleanUpOptions = () => ({ signal: AbortSignal.timeout(2_000), manager: null });

/** Renews a lease often enough that one failure does not end it. Gives the function that stops. */
export function keepLease(
  { runs, settings, queue }: AgentContext,
  held: { scope: string; executionId: string; turnId?: string },
): () => void {
  const { signal } = queue;
  const { leaseMs } = settings.queue;
  const timer = setInterval(() => {
    if (signal.aborted) clearInterval(timer);
    else runs.lease({ ...held, leaseMs }, { signal, manager: null }).catch(() => undefined);
  }, leaseMs / 3).unref();
  return () => clearInterval(timer);
}

/**
 * Keeps other replicas off a run that waits for its verdict, for as long as `finish` works on it.
 * After a failure the run goes on waiting, if another try or a person's feedback could decide it.
 */
export async function underLease(
  context: AgentContext,
  run: RunHandle & Pick<EndedRun, 'ending'>,
  finish: () => Promise<CaptureReport>,
): Promise<CaptureReport> {
  const { scope, executionId } = run;
  const stopRenewing = keepLease(context, { scope, executionId });
  try {
    return await finish().finally(stopRenewing);
  } catch (error) {
    const options: CallOptions = cleanUpOptions();
    const leaseMs = delayAfter(context, run, error);
    if (leaseMs === undefined) {
      await stopWaiting(context, run, options).catch(() => undefined);
      throw error;
    }
    await context.runs.lease({ scope, executionId, leaseMs }, options).catch(() => undefined);
    const cause = context.queue.signal.aborted ? undefined : error;
    return context.monitor.verdictDeferred(executionId, cause);
  }
}

/** When to look at the run again, or `undefined` to give up. Feedback makes it due at once. */
function delayAfter(
  { queue, settings }: AgentContext,
  { ending, saved }: RunHandle & Pick<EndedRun, 'ending'>,
  error: unknown,
): number | undefined {
  const age = Date.now() - ending.at;
  if (age > LONGEST_WAIT_MS) return undefined;
  const mayPass = queue.signal.aborted || isRetryable(error);
  if (mayPass && (ending.outcome || ending.judge !== 'person')) {
    // Waiting as long again as it has waited doubles the time between tries.
    return queue.signal.aborted ? 0 : Math.max(age, settings.queue.leaseMs);
  }
  const awaitsFeedback = !saved?.isTask && (mayPass || error instanceof JudgeFailed);
  return awaitsFeedback ? LONGEST_WAIT_MS - age : undefined;
}
