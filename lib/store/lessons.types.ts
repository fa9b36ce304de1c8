import type { LessonOrigin, LessonStatus, RunPoint } from '../model/lesson.js';
import type { Rule } from '../model/rule.js';
import type { Candidate, CandidateQuery, PageInput, ScopeRef } from './store.types.js';

export interface LessonDecisionInput extends ScopeRef {
  lessonId: string;
  /** What the person saw. If that has changed, nothing is done and the error has `detail.stale`. */
  expected?: { status: LessonStatus };
}

/** With neither `tool` nor `reasonletId`, the lesson holds for every request. */
export interface AddLessonInput extends ScopeRef {
  text: string;
  tool?: string;
  reasonletId?: string;
  /** A lesson to retire in the same step. If it has another `status`, the error has `detail.stale`. */
  replaces?: { lessonId: string; status?: LessonStatus };
}

export interface LessonsQuery extends ScopeRef, PageInput {
  status?: LessonStatus;
  origin?: LessonOrigin;
  tool?: string;
  /** Gives the lessons on any version of this procedure. */
  reasonletId?: string;
}

/** A lesson that may be shown. */
export interface LessonCandidate {
  id: string;
  origin: LessonOrigin;
  tool?: string;
  /** The lineage of its procedure. */
  lineageId?: string;
  /** Where several subjects met its error. */
  usualPoints?: RunPoint[];
  /** Decodes it at the first call. Gives `undefined` if the `payloadCodec` cannot. */
  readText(): Promise<string | undefined>;
}

export interface AdviceQuery extends CandidateQuery {
  /** The tools that memory may call by itself. */
  prefetch?: string[];
}

/** What `advise` works from. */
export interface AdviceSources {
  candidates: Candidate[];
  lessons: LessonCandidate[];
  /** The active checks, and the look-ups of the tools in `prefetch`. */
  rules?: Rule[];
}
