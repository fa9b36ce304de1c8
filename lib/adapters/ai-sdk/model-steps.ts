import { stepCountIs } from 'ai';
import type { StopCondition, ToolSet } from 'ai';
import { isPrefetchId } from '../../agent/index.js';
import { HeldCallError } from './held-calls.js';
import type { Settings, Step } from './settings.js';

const isPrefetch = ({ toolCalls }: Step) => isPrefetchId(toolCalls[0]?.toolCallId);

export function modelStepsOf(steps: Step[]): Step[] {
  return steps.filter((step) => !isPrefetch(step));
}

/** The host's conditions see no prefetch, and no held call, which would meet `hasToolCall`. */
export function countingModelSteps(
  stopWhen: Settings['stopWhen'] = stepCountIs(1),
): StopCondition<ToolSet>[] {
  return [stopWhen].flat().map(
    (isMet) =>
      ({ steps }) =>
        !isPrefetch(steps.at(-1)!) && isMet({ steps: modelStepsOf(steps).map(withoutHeldCalls) }),
  );
}

function withoutHeldCalls(step: Step): Step {
  const held = step.content.flatMap((part) =>
    part.type === 'tool-error' && part.error instanceof HeldCallError ? part.toolCallId : [],
  );
  if (held.length === 0) return step;
  const value = step.content.filter(
    (part) => !('toolCallId' in part && held.includes(part.toolCallId)),
  );
  // A step's other members are getters that read its content.
  return Object.create(step, { content: { value } }) as Step;
}
