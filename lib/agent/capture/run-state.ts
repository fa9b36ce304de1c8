import type { Outcome } from '../../model/execution.js';
import { canonicalJson } from '../../model/json.js';
import type { ToolError } from '../../model/lesson.js';
import { LIMITS } from '../../model/limits.js';
import type { RunRecord } from '../../model/run-record.js';
import type { TurnSpan } from '../../model/step.js';
import type { RunFacts } from '../../rules/observe.js';
import type { OpenState, SavedTurn } from '../../store/run.store.js';
import { toRequest } from '../../transcript/request.js';
import type { AgentSettings } from '../agent-memory.options.js';
import { toRecord } from '../holdout/to-record.js';
import type { TurnRecord } from '../holdout/to-record.js';
import { pathOf } from '../steps/chain.js';
import { successfulCalls } from '../steps/outline.js';
import type { Outline } from '../steps/outline.js';
import { withoutText } from '../steps/tool-errors.js';

// What the database holds of a run until its verdict. All words in it are its subject's.

export interface StoredTurn extends SavedTurn, TurnRecord {
  /** In milliseconds since the epoch. */
  beganAt?: number;
  /** What the user said, as the guard let it through, and without small talk. */
  messages?: string[];
  /** Stands in for the request up to this turn. */
  question?: string;
  /** It may be another person's than the task's subject, so its words are not kept. */
  isGuest?: boolean;
  /** Only ids, since a copy of a graph would outlive the erasure of its owner. */
  offered?: string[];
  /** The request up to this turn, with its vector as base64. */
  embedded?: { model: string; question: string; vector: string };
  errors?: ToolError[];
  /** Of the whole conversation, so only the latest turn that has ended keeps them. */
  facts?: RunFacts;
  /** The conversation holds turns from before an erase, so it leaves no facts. */
  followsErase?: boolean;
  /** An error or a pause ended it, so the next turn may be the same one again. */
  wasInterrupted?: boolean;
  /** Only its steps are left. They may have done the job, unless a later turn took steps. */
  wasAborted?: boolean;
}

export interface StoredEnding {
  /** Lets the call that finishes a task know its own ending when it retries the write. */
  id?: string;
  /** In milliseconds since the epoch. */
  at: number;
  /** Absent while a judge has yet to decide. */
  outcome?: Outcome;
  answer?: string;
  durationMs?: number;
  /** Whom any replica can ask. Registrations that share a source may differ in it. */
  judge: 'evaluator' | 'function' | 'person';
}

export type RunState = OpenState<StoredTurn, StoredEnding>;

export function judgeOf({ success }: AgentSettings): StoredEnding['judge'] {
  return typeof success === 'function' ? 'function' : 'evaluator';
}

export function requestOf(turns: Pick<StoredTurn, 'messages' | 'question'>[]): string | undefined {
  const messages = turns.flatMap((turn) => turn.question ?? turn.messages ?? []);
  return turns.at(-1)?.question ?? toRequest(messages);
}

/** The request as it stood in each turn. */
export function requestsOf(turns: StoredTurn[]): (string | undefined)[] {
  return turns.map((_, index) => requestOf(turns.slice(0, index + 1)));
}

/** Each request once, and of a long conversation only the latest. */
export function latestOf(requests: (string | undefined)[]): string[] {
  return [...new Set(requests)].filter((request) => request !== undefined).slice(-LIMITS.turns);
}

/** The requests that can become cues: the latest ones, and always that of `cueOf`. */
export function cueRequestsOf(turns: StoredTurn[], requests: (string | undefined)[]) {
  return new Set([...latestOf(requests), cueOf(turns)]);
}

/** A request, with the part of the run's chain that was done while it stood. */
export interface TurnCue {
  question: string;
  turn: TurnSpan;
}

export function turnCuesOf(turns: StoredTurn[]): TurnCue[] {
  const requests = requestsOf(turns);
  const outlines = withCountedSteps(turns).map(({ outline = [] }) => outline);
  const doneBy = (turn: number) => pathOf(outlines.slice(0, turn).flat()).length;
  const wanted = cueRequestsOf(turns, requests);
  return [...new Set(requests)].flatMap((question) => {
    if (question === undefined || !wanted.has(question)) return [];
    const [first, last] = [requests.indexOf(question), requests.lastIndexOf(question)];
    const stops = Array.from({ length: last + 1 - first }, (_, at) => doneBy(first + at + 1));
    return { question, turn: [doneBy(first), stops.at(-1)!, ...new Set(stops)] };
  });
}

export function hasSteps({ outline = [] }: TurnRecord): boolean {
  return successfulCalls(outline).length > 0;
}

/** The request as it stood at the last step. What follows that is usually a goodbye. */
export function cueOf(turns: StoredTurn[]): string | undefined {
  const last = turns.findLastIndex(hasSteps);
  return requestOf(turns.slice(0, last + 1)) ?? requestOf(turns);
}

/** The same turns, with no steps in those that do not count. */
function withCountedSteps(turns: StoredTurn[]): StoredTurn[] {
  const counted = new Set(withoutRepeated(withoutSuperseded(turns)));
  return turns.map((turn) => (counted.has(turn) ? turn : { ...turn, outline: [] }));
}

/** An aborted turn's steps are dropped if a later turn took steps. */
function withoutSuperseded(turns: StoredTurn[]): StoredTurn[] {
  const lastWithSteps = turns.findLastIndex(hasSteps);
  return turns.filter(({ wasAborted }, index) => !wasAborted || index >= lastWithSteps);
}

/** An interrupted turn's steps count once, if the next turn takes them again. */
function withoutRepeated(turns: StoredTurn[]): StoredTurn[] {
  return turns.filter(({ outline = [], wasInterrupted }, index) => {
    const again = turns[index + 1]?.outline?.slice(0, outline.length);
    return !wasInterrupted || canonicalJson(again ?? []) !== canonicalJson(outline);
  });
}

export function outlineOf(turns: StoredTurn[]): Outline {
  return withCountedSteps(turns).flatMap(({ outline = [] }) => outline);
}

export function factsOf(turns: StoredTurn[]): RunFacts | undefined {
  return turns.some((turn) => turn.followsErase)
    ? undefined
    : turns.findLast((turn) => turn.facts)?.facts;
}

export function recordOfTask({ draw, turns }: RunState): RunRecord {
  return toRecord(draw, withCountedSteps(turns));
}

export function isRunning({ runsUntil = 0 }: StoredTurn, now: number): boolean {
  return runsUntil > now;
}

/** The store keeps an error only as a hash. */
export function withoutErrorTexts(turn: StoredTurn): StoredTurn {
  return { ...turn, errors: turn.errors?.map(withoutText) };
}
