import type { Evaluation, Outcome } from '../../model/execution.js';
import { isRetryable, MnemosyneException } from '../../model/result.js';
import type { Capture } from '../../store/capture-pipeline.js';
import type { SuccessFunction } from '../agent-memory.options.js';
import type { AgentContext } from '../agent.context.js';
import { codeOf, describe } from '../agent.monitor.js';
import { isUnderHoldout } from '../holdout/draw.js';
import { toGraph } from '../steps/chain.js';
import { withDeadline } from '../with-deadline.js';
import type { Job } from './capture.queue.js';
import type { EndedRun } from './ended-run.js';
import { cueOf, outlineOf } from './run-state.js';

export interface Judgement {
  outcome: Outcome;
  evaluation?: Evaluation;
}

/** Asking the judge again would not help, but a person's feedback could still decide the run. */
export class JudgeFailed extends MnemosyneException {
  constructor(message: string) {
    super('Unavailable', message, { permanent: true });
  }
}

/** Gives `undefined` if the `success` function abstains. */
export async function judge(
  context: AgentContext,
  job: Job,
  run: EndedRun,
  capture: Capture,
): Promise<Judgement | undefined> {
  const outcome = capture.outcome!;
  if (run.ending.outcome) return { outcome, evaluation: run.evaluation };
  if (run.ending.judge === 'evaluator') {
    return { outcome, evaluation: await askEvaluator(context, job, run, capture) };
  }
  const success = await job.retry(({ signal }) => askFunction(context, run, capture, signal));
  return success === undefined ? undefined : { outcome: { ...outcome, success } };
}

async function askEvaluator(context: AgentContext, job: Job, run: EndedRun, capture: Capture) {
  // Under a holdout, the graph of an offered procedure would tell the judge the run's group.
  const graph = isUnderHoldout(run.draw) ? toGraph(outlineOf(run.turns)) : capture.graph;
  try {
    return await job.retry((options) =>
      context.pipeline.evaluate({ ...capture, graph }, { ...options, evaluator: 'require' }),
    );
  } catch (error) {
    const isRefused = codeOf(error) === 'Unavailable' && !isRetryable(error);
    throw isRefused ? new JudgeFailed(describe(error)) : error;
  }
}

async function askFunction(
  { settings, verdictTimeoutMs: timeoutMs }: AgentContext,
  { scope, provenance: { source: _, ...origin }, turns, ending, live }: EndedRun,
  capture: Capture,
  signal: AbortSignal | undefined,
): Promise<boolean | undefined> {
  const success = settings.success as SuccessFunction;
  const calls = live?.calls ?? capture.calls!;
  const finished = {
    scope,
    ...origin,
    question: cueOf(turns)!,
    answer: ending.answer ?? '',
    calls,
  };
  let verdict: unknown;
  try {
    verdict = await withDeadline({ signal, timeoutMs }, 'verdict', async (signal) =>
      success(finished, { signal }),
    );
  } catch (error) {
    throw new MnemosyneException('Unavailable', `the success function failed: ${describe(error)}`);
  }
  if (verdict === undefined || typeof verdict === 'boolean') return verdict;
  throw new JudgeFailed('the success function must give a boolean or undefined');
}
