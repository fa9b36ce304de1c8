import type { LessonOrigin } from '../model/lesson.js';
import type { Step } from '../model/step.js';
import type { Match, RecallInput } from '../recall/recall.types.js';

export interface TakenStep extends Step {
  failed?: boolean;
}

export interface AdviseInput extends RecallInput {
  /** The calls so far, oldest first. Default: none. */
  steps?: TakenStep[];
}

export interface AdvisedStep extends Step {
  /** The names of the arguments that recent runs passed. */
  arguments: string[];
  /** The chance that this is the next step that works: 0.9 is right about nine times in ten. */
  confidence: number;
  /** How many successful runs took it from a like point. A person's repeats count little. */
  runs: number;
}

export interface AdvisedLesson {
  id: string;
  text: string;
  tool?: string;
  origin: LessonOrigin;
}

/** What is worth telling a model before one call. */
export interface Advice {
  /** Definitions that match, and a learned procedure that like runs agree on. Best first. */
  procedures: Match[];
  /** What successful runs did from a like point. Empty when memory is unsure, or they stopped. */
  next: AdvisedStep[];
  lessons: AdvisedLesson[];
}
