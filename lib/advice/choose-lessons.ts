import { toolsOf } from '../model/graph.js';
import type { Step } from '../model/step.js';
import type { Match } from '../recall/recall.types.js';
import type { LessonCandidate } from '../store/lessons.types.js';
import type { AdvisedLesson } from './advice.types.js';
import { wentToUser } from './next-step.js';
import { isDefined } from './parts.js';
import type { Progress } from './progress.js';
import type { WeighedMoment } from './weigh-moments.js';

const LEARNED_PER_CALL = 3;

/** A tool is warned of from this chance on: a needless line costs less than a failed call. */
const LIKELY = 0.05;

/** The chance given to any tool that a matching definition has yet to call. */
const IN_DEFINITION = 0.3;

/** Each further lesson on a tool counts this much of the one before, so that others get a place. */
const REPEAT_DISCOUNT = 0.6;

/** Where a run stands before a model call. */
export interface Situation extends Progress {
  /** The procedures that match the request, at whatever step. */
  matches: Match[];
  /** What similar runs did from this point. */
  weighed: WeighedMoment[];
}

/**
 * The lessons for one model call: all that people wrote for this request, and the most pressing of
 * the learned ones. `candidates` come best first, and name only tools that the agent has.
 */
export function chooseLessons(
  candidates: LessonCandidate[],
  situation: Situation,
): Promise<AdvisedLesson[]> {
  const learned = candidates.filter(({ origin }) => origin !== 'person');
  // No guess at the next step may keep a person's rule from the call that needs it.
  const written = candidates.filter(
    (lesson) =>
      lesson.origin === 'person' &&
      (lesson.tool !== undefined || isForRequest(lesson, situation.matches)),
  );
  return readAll([...written, ...mostPressing(learned, situation)]);
}

function isForRequest({ lineageId }: LessonCandidate, matches: Match[]): boolean {
  return (
    lineageId === undefined || matches.some(({ reasonlet }) => reasonlet.lineageId === lineageId)
  );
}

function mostPressing(lessons: LessonCandidate[], situation: Situation): LessonCandidate[] {
  const earlier = new Map<string | undefined, number>();
  return lessons
    .map((lesson) => ({ lesson, relevance: relevanceOf(lesson, situation) }))
    .filter(({ relevance }) => relevance >= LIKELY)
    .map(({ lesson, relevance }) => {
      const position = earlier.get(lesson.tool) ?? 0;
      earlier.set(lesson.tool, position + 1);
      return { lesson, priority: relevance * REPEAT_DISCOUNT ** position };
    })
    .sort((a, b) => b.priority - a.priority)
    .slice(0, LEARNED_PER_CALL)
    .map(({ lesson }) => lesson);
}

/** A failure is more pressing than anything that is only expected. */
function relevanceOf(lesson: LessonCandidate, situation: Situation): number {
  const { tool, lineageId } = lesson;
  if (tool !== undefined && situation.justFailed.has(tool)) return 2;
  // An evaluator's lesson may say what to do long before its tool.
  if ((tool === undefined || lineageId) && isForRequest(lesson, situation.matches)) return 1;
  if (isAtUsualPoint(lesson, situation)) return 1;
  return tool === undefined ? 0 : chanceOfCalling(tool, situation);
}

/** Runs that meet an error often fail, so the successful ones nearby may not show that it is due. */
function isAtUsualPoint({ usualPoints = [] }: LessonCandidate, now: Progress): boolean {
  return usualPoints.some(
    ({ after, followsResult }) =>
      after === now.path.at(-1)?.tool && followsResult === now.followsResult,
  );
}

/** The chance that this model call uses the tool. */
function chanceOfCalling(tool: string, situation: Situation): number {
  const { weighed, matches, path, followsResult } = situation;
  const isTool = (step: Step | undefined) => step?.tool === tool;
  // Where similar runs first went back to the user, the call comes after the answer.
  const calling = weighed.filter(
    (moment) => isTool(moment.rest[0]) && !(followsResult && wentToUser(moment, situation)),
  );
  const chance = calling.reduce((sum, { weight }) => sum + weight, 0);
  // A definition needs no runs to say what is to come.
  const isToCome =
    !path.some(isTool) &&
    matches.some((match) => isDefined(match) && toolsOf(match.reasonlet.graph).includes(tool));
  return Math.max(chance, isToCome ? IN_DEFINITION : 0);
}

async function readAll(lessons: LessonCandidate[]): Promise<AdvisedLesson[]> {
  const texts = await Promise.all(lessons.map((lesson) => lesson.readText()));
  return lessons.flatMap(({ id, tool, origin }, index) => {
    const text = texts[index];
    return text === undefined ? [] : { id, text, ...(tool !== undefined && { tool }), origin };
  });
}
