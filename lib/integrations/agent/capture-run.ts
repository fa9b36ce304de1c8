import { randomUUID } from 'node:crypto';
import { MnemosyneException, unwrap } from '../../model/result.js';
import type { Result } from '../../model/result.js';
import type { CaptureOptions } from '../../store/call-options.js';
import { waitFor } from '../../store/deadline.js';
import type { AgentContext } from './agent.context.js';
import { describe } from './agent.monitor.js';
import type { CaptureReport, FinishedRun } from './agent.types.js';
import { attribute } from './attribution.js';
import type { Attribution, ObservedRun } from './attribution.js';
import type { CaptureJob } from './capture.queue.js';

/** The job that stores a run of one turn. */
export function captureRun(
  context: AgentContext,
  run: FinishedRun,
  observed: ObservedRun,
  startedAt: number,
): CaptureJob {
  const { settings, memory } = context;
  const { scope, question, answer, calls, ...origin } = run;
  const byEvaluator = settings.success === 'evaluator' && !observed.cutShort;
  const durationMs = Math.round(performance.now() - startedAt);
  const idempotencyKey = randomUUID();
  // Asked once, so that each retry is the same request.
  let verdict: Promise<boolean | undefined> | undefined;

  return async ({ signal }) => {
    if (!attribute(observed, settings.ignoreTools))
      return { status: 'skipped', reason: 'no_tools' };
    verdict ??= observed.cutShort ? Promise.resolve(false) : askHost(context, run, signal);
    const success = await verdict;
    if (success === undefined) return { status: 'skipped', reason: 'no_verdict' };

    const capture = {
      ...{ scope, question, answer, idempotencyKey, impersonal: true },
      outcome: { success, durationMs },
      provenance: { source: settings.source, ...origin },
    };
    const options = { ...judgedBy(byEvaluator), signal, startedAt };
    const receipt = await storeAttributed(context, observed, (attribution) =>
      memory.remember({ ...capture, ...attribution }, options),
    );
    return receipt ? toStoredReport(receipt) : { status: 'skipped', reason: 'no_tools' };
  };
}

/** Options for a background write. Where the evaluator decides, nothing is stored without it. */
export function judgedBy(evaluator: boolean): CaptureOptions {
  return { manager: null, evaluator: evaluator ? 'require' : 'skip' };
}

/** Stores the run under its procedure, or on its own if that procedure has since been deleted. */
export async function storeAttributed<Receipt>(
  context: AgentContext,
  run: ObservedRun,
  write: (attribution: Attribution) => Promise<Result<Receipt>>,
): Promise<Receipt | undefined> {
  const attribution = attribute(run, context.settings.ignoreTools);
  if (!attribution) return undefined;
  const result = await write(attribution);
  if (result.ok || result.error.code !== 'NotFound' || !attribution.parentId) return unwrap(result);
  const offered = run.offered.filter(({ id }) => id !== attribution.parentId);
  return storeAttributed(context, { ...run, offered }, write);
}

type Stored = Extract<CaptureReport, { status: 'stored' }>;

export function toStoredReport(receipt: Omit<Stored, 'status'>): Stored {
  const { executionId, reasonletId, kind, verdict } = receipt;
  return { status: 'stored', executionId, reasonletId, kind, verdict };
}

/** Where the evaluator decides, the agent's own claim is that it finished. */
async function askHost(context: AgentContext, run: FinishedRun, signal: AbortSignal) {
  const { success } = context.settings;
  if (typeof success !== 'function') return true;
  const controller = new AbortController();
  const deadline = { signal, timeoutMs: context.verdictTimeoutMs };
  let verdict: unknown;
  try {
    const answer = Promise.resolve(success(run, { signal: controller.signal }));
    verdict = await waitFor(answer, deadline, 'verdict', (reason) => controller.abort(reason));
  } catch (error) {
    throw new MnemosyneException('InvalidState', `the success function failed: ${describe(error)}`);
  }
  if (verdict === undefined || typeof verdict === 'boolean') return verdict;
  throw new MnemosyneException('Validation', 'success: must give a boolean or undefined');
}
