import type { StopCondition, ToolChoice, ToolSet } from 'ai';
import type { Ending } from '../../agent/index.js';
import { isApprovalResponse } from './messages.js';
import type { Step } from './settings.js';

export interface LoopSettings {
  stopWhen?: StopCondition<ToolSet> | StopCondition<ToolSet>[];
  toolChoice?: ToolChoice<ToolSet>;
}

/** Whether the provider's stream ended before it said why. `ai` 7 calls that `interrupted`. */
export function brokeOff({ finishReason, rawFinishReason }: Step): boolean {
  return finishReason === 'other' ? !rawFinishReason : (finishReason as string) === 'interrupted';
}

/** Why a tool loop returned, which the SDK does not say. */
export async function whyLoopEnded(
  steps: Step[],
  { stopWhen = [], toolChoice }: LoopSettings,
): Promise<Ending['status']> {
  const { finishReason, content, toolCalls } = steps.at(-1)!;
  if (finishReason === 'length') return 'cut_short';
  if (finishReason === 'content-filter' || finishReason === 'error') return 'error';
  const requests = content.filter(({ type }) => type === 'tool-approval-request');
  const responses = content.flatMap((part) => (isApprovalResponse(part) ? [part] : []));
  if (requests.length > responses.length) return 'paused';
  const calls = toolCalls.filter(({ providerExecuted }) => !providerExecuted);
  if (calls.length === 0 || (await wasStoppedByItsCalls(steps, [stopWhen].flat())))
    return 'finished';

  const answered = content.flatMap((part) =>
    part.type === 'tool-result' || part.type === 'tool-error' ? part.toolCallId : [],
  );
  answered.push(...responses.map(({ toolCall }) => toolCall.toolCallId));
  if (calls.every(({ toolCallId }) => answered.includes(toolCallId))) return 'cut_short';
  // A tool without `execute` waits for the client, unless it is the only way to end the loop.
  return toolChoice === 'required' ? 'finished' : 'paused';
}

/**
 * Tells `hasToolCall('done')` from `stepCountIs(5)`. Conditions are opaque functions, but a limit
 * holds whatever the last step called.
 */
async function wasStoppedByItsCalls(steps: Step[], conditions: StopCondition<ToolSet>[]) {
  const emptyStep = Object.create(steps.at(-1)!, { content: { value: [] } }) as Step;
  for (const isMet of conditions) {
    if ((await isMet({ steps })) && !(await isMet({ steps: steps.with(-1, emptyStep) })))
      return true;
  }
  return false;
}
