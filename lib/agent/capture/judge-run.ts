import { MnemosyneException } from '../../model/result.js';
import type { SuccessFunction } from '../agent-memory.options.js';
import type { AgentContext } from '../agent.context.js';
import { describe } from '../agent.monitor.js';
import type { CaptureReport, FinishedRun } from '../agent.types.js';
import { isUnderHoldout } from '../holdout/draw.js';
import { toGraph } from '../steps/chain.js';
import { withDeadline } from '../with-deadline.js';
import type { Job } from './capture.queue.js';
import type { ScreenedRun } from './ended-run.js';
import { otherCuesOf, storeRun } from './store-run.js';
import type { Destination, Judgement } from './store-run.js';

/** Embeds first, so that no verdict is paid for a run that cannot be stored. */
export async function judgeAndStore(
  context: AgentContext,
  job: Job,
  screened: ScreenedRun,
  destination: Destination,
): Promise<CaptureReport> {
  const { run, capture } = screened;
  const cue = await job.retry(async (options) => {
    const { vectors } = run;
    const others = otherCuesOf(screened).map(({ question }) => question);
    if (others.length > 0) {
      await context.embeddings.addMissing([capture.question!, ...others], vectors, options.signal);
    }
    return context.pipeline.toCue(capture, { ...options, vectors });
  });
  const judgement = await judge(context, job, screened);
  if (!judgement) return { status: 'skipped', reason: 'no_verdict' };
  const report = await job.write((options) =>
    storeRun(context, { ...screened, ...judgement, cue }, destination, {
      ...options,
      reviewLessons: destination.reviewLessons,
    }),
  );
  if ('verdict' in report) context.monitor.runJudged(run.draw, report.verdict);
  return report;
}

async function judge(
  context: AgentContext,
  job: Job,
  { run, capture }: ScreenedRun,
): Promise<Judgement | undefined> {
  const outcome = capture.outcome!;
  if (run.outcome) return { outcome };
  if (run.judge === 'evaluator') {
    // Under a holdout, the graph of an offered procedure would tell the judge the run's group.
    const graph = isUnderHoldout(run.draw) ? toGraph(run.outline) : capture.graph;
    const evaluation = await job.retry((options) =>
      context.pipeline.evaluate({ ...capture, graph }, { ...options, evaluator: 'require' }),
    );
    return { outcome, evaluation };
  }

  const { source: _, ...origin } = run.provenance;
  const { scope, question, answer = '', calls = capture.calls! } = run;
  const finished = { scope, ...origin, question, answer, calls };
  const verdict = await askHost(run.judge, finished, job.signal, context.verdictTimeoutMs);
  return verdict === undefined ? undefined : { outcome: { ...outcome, success: verdict } };
}

async function askHost(
  success: SuccessFunction,
  run: FinishedRun,
  signal: AbortSignal,
  timeoutMs: number,
): Promise<boolean | undefined> {
  let verdict: unknown;
  try {
    verdict = await withDeadline({ signal, timeoutMs }, 'verdict', async (signal) =>
      success(run, { signal }),
    );
  } catch (error) {
    throw new MnemosyneException('InvalidState', `the success function failed: ${describe(error)}`);
  }
  if (verdict === undefined || typeof verdict === 'boolean') return verdict;
  throw new MnemosyneException('Validation', 'success: must give a boolean or undefined');
}
