import type { Execution } from '../../model/execution.js';
import type { Reasonlet } from '../../model/reasonlet.js';
import { unwrap } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';
import type { AgentContext } from '../agent.context.js';
import type { CaptureReport, SkipReason } from '../agent.types.js';
import { isUnderHoldout } from '../holdout/draw.js';
import { errorsOf } from '../steps/tool-errors.js';
import type { Job } from './capture.queue.js';
import { screenRun } from './ended-run.js';
import { judgeAndStore } from './judge-run.js';
import { cueOf, outlineOf, turnCuesOf } from './run-state.js';
import type { RunState, StoredEnding } from './run-state.js';
import type { SavedRun, Snapshot } from './saved-run.js';
import { reportOnFinished } from './store-run.js';
import { vectorsIn } from './turn-vectors.js';

/** Judges and stores a run from what the database holds of it. The caller holds its lease. */
export async function finishSavedRun(
  context: AgentContext,
  job: Job,
  saved: SavedRun,
  snapshot: Extract<Snapshot, { status: 'open' }>,
): Promise<CaptureReport> {
  const { execution, state, revision } = snapshot;
  const { scope } = saved.ref;
  const ref = { scope, executionId: execution.id };
  const cancel = async (reason: SkipReason): Promise<CaptureReport> => {
    await job.write((options) => context.runs!.cancel(ref, options));
    return { status: 'skipped', reason };
  };

  // Its lease has run out, and nobody knows which steps it took.
  if (state.turns.some(({ runsUntil }) => runsUntil !== undefined)) {
    await job.write((options) => context.runs!.cancel(ref, options));
    return context.monitor.captureDropped('lost_turn');
  }
  const outline = outlineOf(state.turns);
  const question = cueOf(state.turns);
  if (outline.length === 0 && !isUnderHoldout(state.draw)) return cancel('no_tools');
  if (question === undefined) return cancel('no_question');
  const { outcome = verdictOfPerson(execution), answer, durationMs, judge } = state.ending!;
  const screened = await screenRun(context, job, {
    scope,
    question,
    answer,
    outcome,
    durationMs,
    outline,
    turnCues: turnCuesOf(state.turns),
    errors: errorsOf(state.turns),
    cutShort: false,
    draw: state.draw,
    judge: judge === 'evaluator' ? judge : context.settings.success!,
    provenance: execution.provenance,
    offered: await job.write((options) => loadOffered(context, scope, state, options)),
    vectors: vectorsIn(state.turns, context.embeddingModel),
  });
  if (!screened) return cancel('no_tools');

  const report = await judgeAndStore(context, job, screened, { ...ref, revision });
  if (report.status !== 'skipped') return report;
  if (report.reason === 'task_finished') {
    return reportOn(await job.write((options) => saved.read(options)));
  }
  if (report.reason === 'no_tools') return cancel('no_tools');
  await job.write((options) => stopWaiting(context, saved, state.ending, options));
  return report;
}

/** For a run that this call did not finish. */
export function reportOn({ status, execution, state }: Snapshot): CaptureReport {
  if (status === 'missing') return { status: 'skipped', reason: 'no_such_task' };
  if (status === 'open') {
    return state.ending
      ? { status: 'deferred', executionId: execution.id }
      : { status: 'skipped', reason: 'no_verdict' };
  }
  return reportOnFinished(execution);
}

/**
 * A task stays open, so that it can be finished with an outcome. One that has another ending by now
 * is left to whoever gave it that. Any other run stays unjudged.
 */
export async function stopWaiting(
  context: AgentContext,
  saved: SavedRun,
  ending: StoredEnding | undefined,
  options: CallOptions,
) {
  const { seen } = await saved.update(
    (run) =>
      run.status === 'open' && run.isTask && run.state.ending?.id === ending?.id
        ? { state: { ...run.state, ending: undefined } }
        : undefined,
    options,
  );
  if (seen.status !== 'open' || seen.isTask) return;
  await context.runs!.cancel({ scope: saved.ref.scope, executionId: seen.execution.id }, options);
}

/** It would override a judge's, so no judge need be paid. */
function verdictOfPerson({ feedback }: Execution) {
  return feedback?.worked === undefined ? undefined : { success: feedback.worked };
}

export async function loadOffered(
  { store }: AgentContext,
  scope: string,
  { turns }: RunState,
  options: CallOptions,
): Promise<Reasonlet[]> {
  const reasonlets: Reasonlet[] = [];
  for (const reasonletId of new Set(turns.flatMap(({ offered = [] }) => offered))) {
    const found = await store.get({ scope, reasonletId }, options);
    if (found.ok || found.error.code !== 'NotFound') reasonlets.push(unwrap(found).reasonlet);
  }
  return reasonlets;
}
