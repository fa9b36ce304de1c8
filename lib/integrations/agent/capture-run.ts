import { randomUUID } from 'node:crypto';
import { MnemosyneException } from '../../model/result.js';
import type { Deadline } from '../../store/deadline.js';
import type { SuccessFunction } from './agent-memory.options.js';
import type { AgentContext } from './agent.context.js';
import { describe } from './agent.monitor.js';
import type { FinishedRun } from './agent.types.js';
import type { ObservedRun } from './attribution.js';
import type { CaptureJob } from './capture.queue.js';
import { storeRun, toStoredReport } from './store-run.js';
import { withDeadline } from './with-deadline.js';

/** The job that stores a run of one turn. */
export function captureRun(
  { settings, memory, verdictTimeoutMs }: AgentContext,
  run: FinishedRun,
  observed: ObservedRun,
  startedAt: number,
): CaptureJob {
  const { scope, question, answer, calls, ...origin } = run;
  const provenance = { source: settings.source, ...origin };
  const request = { scope, question, answer, provenance, idempotencyKey: randomUUID() };
  const durationMs = Math.round(performance.now() - startedAt);
  let success = observed.cutShort ? false : undefined;

  return async ({ signal }) => {
    // Asked once, so that each retry is the same request.
    if (success === undefined && typeof settings.success === 'function') {
      success = await askHost(settings.success, run, { signal, timeoutMs: verdictTimeoutMs });
      if (success === undefined) return { status: 'skipped', reason: 'no_verdict' };
    }
    const known = success === undefined ? undefined : { success };
    const receipt = await storeRun(observed, known, (capture, options) => {
      const outcome = { ...capture.outcome, durationMs };
      return memory.remember(
        { ...request, ...capture, outcome },
        { ...options, signal, startedAt },
      );
    });
    return receipt ? toStoredReport(receipt) : { status: 'skipped', reason: 'no_tools' };
  };
}

async function askHost(success: SuccessFunction, run: FinishedRun, deadline: Deadline) {
  let verdict: unknown;
  try {
    verdict = await withDeadline(deadline, 'verdict', async (signal) => success(run, { signal }));
  } catch (error) {
    throw new MnemosyneException('InvalidState', `the success function failed: ${describe(error)}`);
  }
  if (verdict === undefined || typeof verdict === 'boolean') return verdict;
  throw new MnemosyneException('Validation', 'success: must give a boolean or undefined');
}
