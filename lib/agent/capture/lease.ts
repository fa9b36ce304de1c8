import { isRetryable } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';
import type { ExecutionRef } from '../../store/store.types.js';
import type { AgentContext } from '../agent.context.js';
import type { CaptureReport } from '../agent.types.js';

/** A run that has had no verdict for this long is given up, and its answer deleted. */
export const LONGEST_WAIT_MS = 24 * 3_600_000;
/** Tidying up after a failure must not hold up a shutdown. A lease runs out by itself anyway. */
export const cleanUpOptions = () => ({ signal: AbortSignal.timeout(2_000), manager: null });

/** Calls `renew` often enough that one failure does not end a lease. Gives the function that stops. */
export function keepRenewing(
  { settings, queue }: AgentContext,
  renew: () => Promise<unknown>,
): () => void {
  const timer = setInterval(() => {
    if (queue.signal.aborted) clearInterval(timer);
    else renew().catch(() => undefined);
  }, settings.queue.leaseMs / 3).unref();
  return () => clearInterval(timer);
}

export interface LeasedRun extends ExecutionRef {
  /** In milliseconds since the epoch. */
  endedAt: number;
  /** Whether another process could ask for the verdict. */
  canResume: boolean;
  /** Ends the wait for a verdict that will never come. */
  giveUp(options: CallOptions): Promise<unknown>;
}

/**
 * Keeps other replicas off a run that waits for its verdict, for as long as `finish` works on it.
 * After a failure that may pass, the run is left for any replica to try again.
 */
export async function underLease(
  context: AgentContext,
  run: LeasedRun,
  finish: () => Promise<CaptureReport>,
): Promise<CaptureReport> {
  const { runs, queue, monitor, settings } = context;
  const { scope, executionId, endedAt, canResume } = run;
  const { leaseMs } = settings.queue;
  const { signal } = queue;
  const stopRenewing = keepRenewing(context, () =>
    runs!.lease({ scope, executionId, leaseMs }, { signal, manager: null }),
  );
  try {
    return await finish().finally(stopRenewing);
  } catch (error) {
    const options = cleanUpOptions();
    const age = Date.now() - endedAt;
    const mayPass = signal.aborted || isRetryable(error);
    if (!mayPass || !canResume || age > LONGEST_WAIT_MS) {
      await run.giveUp(options).catch(() => undefined);
      throw error;
    }
    // Waiting as long again as it has waited doubles the time between tries.
    const delayMs = signal.aborted ? 0 : Math.max(age, leaseMs);
    await runs!.lease({ scope, executionId, leaseMs: delayMs }, options).catch(() => undefined);
    return monitor.verdictDeferred(executionId, signal.aborted ? undefined : error);
  }
}
