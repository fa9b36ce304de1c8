import { markFailures, toOutline } from '../../agent/steps/outline.js';
import { keyOf } from '../../model/step.js';
import type { Step } from '../../model/step.js';
import type { DeclaredTools, StepOptions, Turn } from '../../transcript/transcript.js';

/** What one call of the recorded model did. Steps are given by their keys. */
export interface ModelResponse {
  /** The latest step that worked before it. */
  after: string | undefined;
  /** Whether it answers a message of the user's, and not a tool's result. */
  opensTurn: boolean;
  /** Its steps that worked, less repeats of the latest steps. */
  newSteps: Map<string, Step>;
  /** It only called the latest steps again, or ignored tools. Memory does not advise on those. */
  isAside: boolean;
}

export function responsesOf(
  turns: Required<Turn>[],
  tools: DeclaredTools,
  options: StepOptions,
): ModelResponse[] {
  const byKey = (steps: Step[]) => new Map(steps.map((step) => [keyOf(step), step]));
  let latest: string[] = [];
  return turns.flatMap(({ steps }) =>
    markFailures(steps, options).map((calls, index) => {
      const called = toOutline([calls], tools, options).flat();
      const worked = called.filter(({ failed }) => !failed);
      const isRepeat = (step: Step) => latest.includes(keyOf(step));
      const response = {
        after: latest.at(-1),
        opensTurn: index === 0,
        newSteps: byKey(worked.filter((step) => !isRepeat(step))),
        isAside: calls.length > 0 && called.every(isRepeat),
      };
      if (worked.length > 0) latest = worked.map(keyOf);
      return response;
    }),
  );
}
