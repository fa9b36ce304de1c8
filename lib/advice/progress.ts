import { keyOf } from '../model/step.js';
import type { Step } from '../model/step.js';
import type { TakenStep } from './advice.types.js';

/** How far a run has come. */
export interface Progress {
  /** The steps that worked, in order and without immediate repeats. */
  path: Step[];
  /** The tools whose latest call failed, and was recent. */
  justFailed: Set<string>;
}

/** A model often looks something up, or asks the user, before it tries a tool again. */
const RECENT_CALLS = 5;

export function justFailedIn(steps: TakenStep[]): Set<string> {
  const latest = new Map(steps.slice(-RECENT_CALLS).map(({ tool, failed }) => [tool, failed]));
  return new Set([...latest].flatMap(([tool, failed]) => (failed ? tool : [])));
}

export function progressOf(steps: TakenStep[]): Progress {
  const worked = steps.filter(({ failed }) => !failed);
  return {
    path: worked.filter((step, index) => index === 0 || keyOf(step) !== keyOf(worked[index - 1]!)),
    justFailed: justFailedIn(steps),
  };
}
