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
  /** The chance that a successful run makes this call now. */
  confidence: number;
  /** How many successful runs took it from a similar point. A person's repeats count little. */
  runs: number;
}

export interface AdvisedLesson {
  id: string;
  text: string;
  tool?: string;
  origin: LessonOrigin;
}

export interface AdvisedCheck {
  id: string;
  text: string;
  /** A person wrote or approved it. */
  approved: boolean;
}

export interface AdvisedProcedure extends Match {
  /** The tools of a definition that the agent lacks. The branches that need them are not shown. */
  missingTools?: string[];
  /** Similar runs had the user's answer before they took this learned procedure's next step. */
  waitedForUser?: true;
}

/** What is worth telling a model before one call. */
export interface Advice {
  /** The definitions that match, best first, or else a learned procedure that similar runs agree on. */
  procedures: AdvisedProcedure[];
  /** Each step that similar runs made in this call, likeliest first. Empty when memory is unsure. */
  next: AdvisedStep[];
  lessons: AdvisedLesson[];
  /** The checks on an agent's tools whose calls cannot be held. */
  checks?: AdvisedCheck[];
}
