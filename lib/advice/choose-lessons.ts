import type { LessonCandidate } from '../store/lessons.types.js';

const LESSONS_PER_CALL = 3;

/** A tool is warned of from this chance on: a needless line costs less than a failed call. */
const LIKELY = 0.05;

/** Each further lesson on a tool counts this much of the one before, so that others get a place. */
const REPEAT_DISCOUNT = 0.6;

/** Where a run stands before a model call. */
export interface Situation {
  /** The chance, from 0 to 1, that each tool is called soon. */
  chances: ReadonlyMap<string, number>;
  justFailed: ReadonlySet<string>;
  /** The procedures that the call is shown. */
  procedures: readonly { lineageId: string }[];
}

/** Picks the lessons for one model call, most pressing first. `candidates` come best first. */
export function chooseLessons<Lesson extends Pick<LessonCandidate, 'tool' | 'lineageId'>>(
  candidates: readonly Lesson[],
  situation: Situation,
): Lesson[] {
  const earlier = new Map<string | undefined, number>();
  return candidates
    .map((lesson) => ({ lesson, relevance: relevanceOf(lesson, situation) }))
    .filter(({ relevance }) => relevance >= LIKELY)
    .map(({ lesson, relevance }) => {
      const position = earlier.get(lesson.tool) ?? 0;
      earlier.set(lesson.tool, position + 1);
      return { lesson, priority: relevance * REPEAT_DISCOUNT ** position };
    })
    .sort((a, b) => b.priority - a.priority)
    .slice(0, LESSONS_PER_CALL)
    .map(({ lesson }) => lesson);
}

/** A failure is more pressing than anything that is only expected. */
function relevanceOf(
  { tool, lineageId }: Pick<LessonCandidate, 'tool' | 'lineageId'>,
  { chances, justFailed, procedures }: Situation,
): number {
  if (tool !== undefined && justFailed.has(tool)) return 2;
  if (procedures.some((procedure) => procedure.lineageId === lineageId)) return 1;
  if (tool !== undefined) return chances.get(tool) ?? 0;
  return lineageId === undefined ? 0.5 : 0;
}
