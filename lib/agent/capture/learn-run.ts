import { randomUUID } from 'node:crypto';
import type { Provenance } from '../../model/execution.js';
import { digestOf } from '../../model/json.js';
import type { Reasonlet } from '../../model/reasonlet.js';
import { unwrap } from '../../model/result.js';
import type { RunRecord } from '../../model/run-record.js';
import { toStorableQuestion, userMessagesOf } from '../../privacy/redact.js';
import type { KnownVectors } from '../../store/call-options.js';
import { isSmallTalk } from '../../transcript/small-talk.js';
import type { DeclaredTools, Turn } from '../../transcript/transcript.js';
import type { AgentContext } from '../agent.context.js';
import { codeOf } from '../agent.monitor.js';
import type { CaptureReport } from '../agent.types.js';
import { isUnderHoldout } from '../holdout/draw.js';
import { toRecord } from '../holdout/to-record.js';
import { markFailures, toOutline } from '../steps/outline.js';
import { findToolErrors } from '../steps/tool-errors.js';
import type { Job } from './capture.queue.js';
import { screenRun } from './ended-run.js';
import { judgeAndStore } from './judge-run.js';
import { cueOf, latestOf, outlineOf, requestsOf, turnCuesOf } from './run-state.js';
import type { StoredTurn, TurnCue } from './run-state.js';
import { reportOnFinished } from './store-run.js';

/** Only the latest turns give cues, and the work of finding them grows with the square of this. */
const MOST_TURNS = 100;

/** A whole conversation that ran somewhere else, with its verdict. */
export interface RecordedRun {
  scope: string;
  provenance: Provenance;
  turns: Turn[];
  tools: DeclaredTools;
  success: boolean;
  endedAt?: Date;
  idempotencyKey?: string;
  /** A saved run to complete, in place of a new one. */
  executionId?: string;
  /** The procedures that the agent was shown. */
  offered?: Reasonlet[];
  /** Its errors count only towards lessons that wait for review. */
  reviewLessons?: boolean;
  /** As `performance.now()` gave it. The run is refused if its subject was erased since. */
  startedAt?: number;
  /** What is known of it beside its steps. */
  record?: Partial<Omit<RunRecord, 'steps'>>;
}

/** A run that is new, and whose messages the guard has let through. */
export interface AdmittedRun {
  run: RecordedRun & { startedAt: number };
  key: string;
  turns: StoredTurn[];
  question: string;
  turnCues: TurnCue[];
  /** The requests for which a live agent might have been shown a definition. */
  recalls: string[];
  /** All that storing it will embed, for a caller that embeds for many runs at once. */
  texts: string[];
}

/** Stores a conversation in one write, as its turns would have been as a task. It never rejects. */
export function learnRun(context: AgentContext, run: RecordedRun): Promise<CaptureReport> {
  const timed = { ...run, startedAt: run.startedAt ?? performance.now() };
  return context.queue.add(async (job) => {
    const admitted = await admitRun(context, job, timed);
    return 'status' in admitted ? admitted : storeAdmitted(context, job, admitted, new Map());
  });
}

/** The part of `learnRun` before any embedding. Gives a report if there is nothing to store. */
export async function admitRun(
  context: AgentContext,
  job: Job,
  run: AdmittedRun['run'],
): Promise<AdmittedRun | CaptureReport> {
  const { runs, settings } = context;
  const { scope, idempotencyKey } = run;
  const outlines = run.turns.map(({ steps = [] }) =>
    toOutline(markFailures(steps, settings), run.tools, settings),
  );
  if (outlines.flat().length === 0 && !isUnderHoldout(run.record?.draw)) {
    return { status: 'skipped', reason: 'no_tools' };
  }

  const key = idempotencyKey === undefined ? randomUUID() : toUuid(['learn', idempotencyKey]);
  const earlier = idempotencyKey !== undefined && (await findEarlier(context, job, scope, key));
  if (earlier) return earlier;

  const screened: StoredTurn[] = [];
  for (const [index, message] of userMessagesOf(run.turns, settings.guard).entries()) {
    const messages = await screenMessage(context, job, run, message);
    screened.push({ id: String(index), messages, outline: outlines[index] });
  }
  const turns = withEarliestJoined(screened);
  const question = cueOf(turns);
  if (question === undefined) return { status: 'skipped', reason: 'no_question' };

  const lastWithSteps = turns.findLastIndex(({ outline }) => outline!.length > 0);
  const mayHaveDefinitions =
    !runs || (await job.write((options) => runs.hasDefinitions({ scope }, options)));
  const recalls = mayHaveDefinitions ? latestOf(requestsOf(turns.slice(0, lastWithSteps + 1))) : [];
  const turnCues = run.success ? turnCuesOf(turns) : [];
  const texts = [question, ...turnCues.map((cue) => cue.question), ...recalls];
  return { run, key, turns, question, turnCues, recalls, texts };
}

/** The rest of `learnRun`. It embeds what `vectors` lacks. */
export async function storeAdmitted(
  context: AgentContext,
  job: Job,
  admitted: AdmittedRun,
  vectors: KnownVectors,
): Promise<CaptureReport> {
  const { run, key, turns, question, turnCues } = admitted;
  const { scope, provenance, tools, executionId, startedAt, endedAt, reviewLessons } = run;
  const steps = run.turns.flatMap((turn) => turn.steps ?? []);
  const record = { ...toRecord(undefined, turns), ...run.record };
  const screened = await screenRun(context, job, {
    scope,
    provenance,
    question,
    outcome: { success: run.success },
    outline: outlineOf(turns),
    turnCues,
    errors: findToolErrors([], steps, tools, context.settings),
    cutShort: false,
    draw: record.draw,
    judge: context.settings.success!,
    offered: await findOffered(context, job, admitted, vectors),
    vectors,
  });
  if (!screened) return { status: 'skipped', reason: 'no_tools' };

  const target = executionId
    ? { executionId }
    : { idempotencyKey: key, startedAt, asTask: { endedAt } };
  try {
    return await judgeAndStore(context, job, screened, { ...target, record, reviewLessons });
  } catch (error) {
    // Another call with this key may have got there first.
    const earlier =
      codeOf(error) === 'InvalidState' && (await findEarlier(context, job, scope, key));
    if (earlier) return earlier;
    throw error;
  }
}

function withEarliestJoined(turns: StoredTurn[]): StoredTurn[] {
  if (turns.length <= MOST_TURNS) return turns;
  const earliest = turns.slice(0, -MOST_TURNS);
  const messages = earliest.flatMap((turn) => turn.messages!);
  return [{ id: 'earliest', messages, outline: outlineOf(earliest) }, ...turns.slice(-MOST_TURNS)];
}

/** A run with no steps to learn is stored under its key, which must therefore be a UUID. */
function toUuid(value: unknown): string {
  return digestOf(value).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

async function findEarlier(
  { runs }: AgentContext,
  job: Job,
  scope: string,
  key: string,
): Promise<CaptureReport | undefined> {
  const found = runs && (await job.write((options) => runs.read({ scope, keys: [key] }, options)));
  if (!found?.run && !found?.wasPruned) return undefined;
  const report = reportOnFinished(found.run?.execution);
  return report.status === 'stored'
    ? { ...report, repeated: true }
    : { status: 'skipped', reason: 'already_learned' };
}

async function screenMessage(
  { pipeline, settings }: AgentContext,
  job: Job,
  { scope, provenance }: RecordedRun,
  message: string,
): Promise<string[]> {
  const question = isSmallTalk(message) ? '' : toStorableQuestion(message, settings.guard);
  if (!question.trim()) return [];
  const capture = { scope, provenance, question };
  return [(await job.retry((options) => pipeline.screen(capture, options))).question!];
}

/** What people defined holds whether the agent was shown it or not. */
async function findOffered(
  { memory, settings }: AgentContext,
  job: Job,
  { run: { scope, offered = [] }, recalls }: AdmittedRun,
  vectors: KnownVectors,
): Promise<Reasonlet[]> {
  const { top, minSimilarity } = settings.recall;
  const found = new Map(offered.map((reasonlet) => [reasonlet.id, reasonlet]));
  for (const question of recalls) {
    const query = { scope, question, top, minSimilarity };
    const matches = await job.retry(async (options) =>
      unwrap(await memory.recall(query, { ...options, vectors })),
    );
    for (const { reasonlet } of matches) {
      if (reasonlet.definitionKey !== undefined) found.set(reasonlet.id, reasonlet);
    }
  }
  return [...found.values()];
}
