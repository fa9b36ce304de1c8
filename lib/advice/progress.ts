import { keyOf } from '../model/step.js';
import type { Step } from '../model/step.js';
import type { TakenStep } from './advice.types.js';

/** How far a run has come. */
export interface Progress {
  /** The steps that worked, in order and without immediate repeats. */
  path: Step[];
  /** The tools whose latest call failed, and was recent. */
  justFailed: Set<string>;
  /** The keys of the steps whose last two calls failed. */
  stuck: Set<string>;
  /** Whether the model is to answer a tool's result, and not a message of the user's. */
  followsResult: boolean;
}

/** A model often looks something up, or asks the user, before it tries a tool again. */
const RECENT_CALLS = 5;

/** Takes `steps` for one turn, in which the calls were made one by one. */
export function progressOf(steps: TakenStep[]): Progress {
  const worked = steps.filter(({ failed }) => !failed);
  return {
    path: worked.filter((step, index) => index === 0 || keyOf(step) !== keyOf(worked[index - 1]!)),
    justFailed: justFailedIn(steps),
    stuck: stuckIn(steps),
    followsResult: steps.length > 0,
  };
}

function justFailedIn(steps: TakenStep[]): Set<string> {
  const latest = new Map(steps.slice(-RECENT_CALLS).map(({ tool, failed }) => [tool, failed]));
  return new Set([...latest].flatMap(([tool, failed]) => (failed ? tool : [])));
}

function stuckIn(steps: TakenStep[]): Set<string> {
  const failures = new Map<string, number>();
  for (const step of steps) {
    failures.set(keyOf(step), step.failed ? (failures.get(keyOf(step)) ?? 0) + 1 : 0);
  }
  return new Set([...failures].flatMap(([key, inARow]) => (inARow >= 2 ? key : [])));
}

/** A name for each step that also says how often it came before, to tell a loop's rounds apart. */
export function visitsOf(path: Step[]): string[] {
  const counts = new Map<string, number>();
  return path.map(keyOf).map((key) => {
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return `${counts.get(key)} ${key}`;
  });
}
