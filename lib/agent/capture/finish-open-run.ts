import type { AgentContext } from '../agent.context.js';
import type { CaptureReport } from '../agent.types.js';
import type { Job } from './capture.queue.js';
import type { EndedRun } from './ended-run.js';
import { finishRun } from './finish-run.js';
import { handleOf } from './open-run.js';
import type { OpenSnapshot } from './open-run.js';
import type { StoredEnding } from './run-state.js';
import { vectorsIn } from './turn-vectors.js';
import { leaveUnjudged } from './unjudged.js';

/** An open run as the store has it. A person's verdict would override a judge's, so none is paid. */
export function toEndedRun(
  { embeddingModel }: AgentContext,
  scope: string,
  snapshot: OpenSnapshot,
  ending: StoredEnding,
): EndedRun {
  const { turns } = snapshot.state;
  const success = snapshot.execution.feedback?.worked;
  const outcome = ending.outcome ?? (success === undefined ? undefined : { success });
  const vectors = vectorsIn(turns, embeddingModel);
  return { ...handleOf(scope, snapshot), turns, ending: { ...ending, outcome }, vectors };
}

/** Call it once no turn runs. One that still has a lease was lost, with whatever steps it took. */
export async function finishUnlessTurnLost(
  context: AgentContext,
  job: Job,
  run: EndedRun,
): Promise<CaptureReport> {
  if (run.turns.every(({ runsUntil }) => runsUntil === undefined)) {
    return finishRun(context, job, run);
  }
  await job.write((options) => leaveUnjudged(context, run, options));
  return context.monitor.captureDropped('lost_turn');
}
