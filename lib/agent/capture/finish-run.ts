import type { Reasonlet } from '../../model/reasonlet.js';
import { MnemosyneException, unwrap } from '../../model/result.js';
import { toStorableQuestion } from '../../privacy/redact.js';
import type { Capture } from '../../store/capture-pipeline.js';
import type { AgentContext } from '../agent.context.js';
import { codeOf } from '../agent.monitor.js';
import type { CaptureReport } from '../agent.types.js';
import { isUnderHoldout } from '../holdout/draw.js';
import { attribute } from '../steps/attribution.js';
import type { Attribution } from '../steps/attribution.js';
import { errorsOf } from '../steps/tool-errors.js';
import type { Job } from './capture.queue.js';
import type { EndedRun } from './ended-run.js';
import { judge } from './judge.js';
import type { Judgement } from './judge.js';
import { underLease } from './lease.js';
import { cuesToEmbed, toProcedure } from './procedure.js';
import type { LearnedCue } from './procedure.js';
import { reportOn, skipped } from './reports.js';
import { cueOf, factsOf, outlineOf, withoutErrorTexts } from './run-state.js';
import { leaveFacts, leaveUnjudged, stopWaiting } from './unjudged.js';

/** A run that the host's guard has let through. */
interface Screened {
  capture: Capture;
  /** The procedures that it is compared with. */
  offered: Reasonlet[];
}

/** Guards, judges and stores a run, whichever way it came. Whoever saved it holds its lease. */
export async function finishRun(
  context: AgentContext,
  job: Job,
  run: EndedRun,
): Promise<CaptureReport> {
  const reason = reasonToSkip(run);
  if (reason) {
    // Neither a client's word nor a turn that broke off shows that no look-up was needed.
    const isEvidence = !run.reviewLessons && !run.turns.some((turn) => turn.wasInterrupted);
    const facts = reason === 'no_tools' && isEvidence && factsOf(run.turns);
    if (facts) await leaveFacts(context, job, run, facts);
    else await job.write((options) => leaveUnjudged(context, run, options));
    return skipped(reason);
  }
  const screened = await screen(context, job, run);
  const { keepsOpenRuns } = context.runs;
  if (!screened.capture.graph && !keepsOpenRuns) return skipped('no_tools');
  if (run.saved || run.ending.outcome || !keepsOpenRuns) {
    return judgeAndStore(context, job, run, screened);
  }
  const saved = await saveForVerdict(context, job, run, screened.capture);
  return underLease(context, saved, () => judgeAndStore(context, job, saved, screened));
}

/** Under a holdout a run with no call is judged too, since leaving it out could favour a group. */
export function reasonToSkip({ turns, draw }: Pick<EndedRun, 'turns' | 'draw'>) {
  if (outlineOf(turns).length === 0 && !isUnderHoldout(draw)) return 'no_tools';
  return cueOf(turns) === undefined ? 'no_question' : undefined;
}

export async function screen(context: AgentContext, job: Job, run: EndedRun): Promise<Screened> {
  const { scope, provenance, turns, ending } = run;
  const offered = await findOffered(context, job, run);
  const capture: Capture = {
    scope,
    provenance,
    question: cueOf(turns),
    answer: ending.answer && toStorableQuestion(ending.answer, context.settings.guard),
    graph: attributionOf(context, run, offered)?.graph,
    calls: outlineOf(turns)
      .flat()
      .map(({ arguments: _, prefetched: __, negative: ___, ...call }) => call),
    outcome: { durationMs: ending.durationMs, success: true, ...ending.outcome },
  };
  try {
    const guarded = await job.retry((options) => context.pipeline.screen(capture, options));
    return { capture: guarded, offered };
  } catch (error) {
    if (codeOf(error) === 'Blocked' && !run.saved) {
      await job.write((options) => leaveUnjudged(context, run, options));
    }
    throw error;
  }
}

async function findOffered(
  { store, memory, settings }: AgentContext,
  job: Job,
  { scope, turns, live, unadvised = [], vectors }: EndedRun,
): Promise<Reasonlet[]> {
  const offered = new Map(live?.offered);
  for (const reasonletId of new Set(turns.flatMap((turn) => turn.offered ?? []))) {
    if (offered.has(reasonletId)) continue;
    await job.write(async (options) => {
      const found = await store.get({ scope, reasonletId }, options);
      if (!found.ok && found.error.code === 'NotFound') return;
      offered.set(reasonletId, unwrap(found).reasonlet);
    });
  }
  const { top, minSimilarity } = settings.recall;
  for (const question of unadvised) {
    const matches = await job.retry(async (options) =>
      unwrap(await memory.recall({ scope, question, top, minSimilarity }, { ...options, vectors })),
    );
    for (const { reasonlet } of matches) {
      if (reasonlet.definitionKey !== undefined) offered.set(reasonlet.id, reasonlet);
    }
  }
  return [...offered.values()];
}

function attributionOf(
  { settings }: AgentContext,
  { turns, cutShort = false }: EndedRun,
  offered: Reasonlet[],
): Attribution | undefined {
  return attribute({ outline: outlineOf(turns), cutShort, offered }, settings.ignoreTools);
}

/** A judge may take long, so the run goes to the store first, where it survives this process. */
async function saveForVerdict(
  { runs, settings }: AgentContext,
  job: Job,
  run: EndedRun,
  { question, answer }: Capture,
): Promise<EndedRun> {
  const { turns, ending, startedAt } = run;
  const state = {
    turns: turns.with(-1, { ...turns.at(-1)!, question }).map(withoutErrorTexts),
    ending: { ...ending, answer: ending.judge === 'evaluator' ? answer : undefined },
  };
  const open = { ...run, state, errors: errorsOf(turns), dueInMs: settings.queue.leaseMs };
  const revision = await job.write((options) => runs.save(open, { ...options, startedAt }));
  job.markSaved();
  return { ...run, saved: { revision, isTask: false } };
}

/** Embeds first, so that no verdict is paid for a run that cannot be stored. */
async function judgeAndStore(
  context: AgentContext,
  job: Job,
  run: EndedRun,
  { capture, offered }: Screened,
): Promise<CaptureReport> {
  const cue = await job.retry(async (options) => {
    const others = capture.graph ? cuesToEmbed(run) : [];
    const { vectors } = run;
    if (others.length > 0) {
      await context.embeddings.addMissing([capture.question!, ...others], vectors, options.signal);
    }
    const prepared = await context.pipeline.toCue(capture, { ...options, vectors });
    return { ...prepared, question: capture.question! };
  });
  const judgement = await judge(context, job, run, capture);
  if (!judgement) {
    await job.write((options) => stopWaiting(context, run, options));
    return skipped('no_verdict');
  }
  const report = await store(context, job, { run, judgement, cue }, offered);
  if (report.status === 'stored') context.monitor.counts.stored++;
  if (!('verdict' in report)) return report;
  context.monitor.runJudged(run.draw, report.verdict);
  if (factsOf(run.turns) && !run.isInBatch) await context.rules.noteRun(job, run.scope);
  return report;
}

async function store(
  context: AgentContext,
  job: Job,
  judged: { run: EndedRun; judgement: Judgement; cue: LearnedCue },
  offered: Reasonlet[],
): Promise<CaptureReport> {
  const { run, judgement, cue } = judged;
  const { startedAt, reviewLessons, saved } = run;
  const attribution = attributionOf(context, run, offered);
  try {
    return await job.write(async (jobOptions) => {
      const options = { ...cue.options, ...jobOptions, startedAt, reviewLessons };
      const learned =
        attribution && (await toProcedure(context, { ...judged, attribution, offered }, options));
      const place = { revision: saved?.revision, mayBeNew: !saved };
      const whole = {
        ...run,
        ...place,
        ...judgement,
        ...learned,
        errors: errorsOf(run.turns),
        facts: factsOf(run.turns),
      };
      const receipt = await context.runs.finish(whole, options);
      // Without one, an earlier try got through, or someone else has ended or changed the run.
      if (!receipt) return reportOn(await context.runs.read(refOf(run), options), run);

      const { executionId, remembered } = receipt;
      const verdict = receipt.verdict!;
      if (!remembered) return { status: 'recorded', executionId, verdict };
      const { reasonletId, kind } = remembered;
      return { status: 'stored', executionId, reasonletId, kind, verdict };
    });
  } catch (error) {
    if (codeOf(error) !== 'NotFound') throw error;
    if (!attribution?.parentId) {
      throw new MnemosyneException('InvalidState', 'the run was erased before it had a verdict');
    }
    // The procedure was deleted since it was offered, and its graph may have been someone's data.
    const others = offered.filter(({ id }) => id !== attribution.parentId);
    return store(context, job, judged, others);
  }
}

function refOf({ scope, executionId, key }: EndedRun) {
  return key === undefined ? { scope, executionId } : { scope, keys: [key] };
}
