import { AIMessage, ToolMessage } from '@langchain/core/messages';
import type { BaseMessage, ToolCall } from '@langchain/core/messages';
import type { AgentMiddleware } from 'langchain';
import { metadataOf } from './message-format.js';
import { changed, withAfterModel } from './middleware.js';

/** A response carries its holds, so that they outlast a pause for another of its calls. */
const HOLDS = 'mnemosyne_holds';

type Check = (call: { tool: string; input: unknown }) => Promise<string | undefined>;

const keyOf = ({ name, id }: ToolCall) => `${name} ${id}`;

export async function markHeldCalls(response: AIMessage, check: Check): Promise<void> {
  const holds: Record<string, string> = {};
  for (const call of response.tool_calls ?? []) {
    const reason = await check({ tool: call.name, input: call.args });
    if (reason) holds[keyOf(call)] = reason;
  }
  if (Object.keys(holds).length > 0) metadataOf(response)[HOLDS] = holds;
}

/** What a held call gets in place of its result. An error does not meet `returnDirect`. */
export function heldResult(call: ToolCall, messages: BaseMessage[]): ToolMessage | undefined {
  const reason = reasonFor(call, latestResponse(messages));
  return reason === undefined ? undefined : errorResult(call, reason);
}

export function errorResult({ id, name }: ToolCall, content: string): ToolMessage {
  return new ToolMessage({ tool_call_id: id!, name, content, status: 'error' });
}

/** `humanInTheLoopMiddleware`, which then asks nobody about a call that will not run. */
export function withoutHeldCalls(approvals: AgentMiddleware): AgentMiddleware {
  return withAfterModel(approvals, async (hook, state, runtime) => {
    const response = latestResponse(state.messages);
    const calls = response?.tool_calls ?? [];
    const held = calls.filter((call) => reasonFor(call, response));
    if (!response || held.length === 0) return hook(state, runtime);

    const shown = changed(response, { tool_calls: calls.filter((call) => !held.includes(call)) });
    const messages = state.messages.map((message) => (message === response ? shown : message));
    const update = await hook({ ...state, messages }, runtime);
    // The update has `shown`, with a person's edits. The held calls still need their results.
    shown.tool_calls = [...shown.tool_calls!, ...held];
    return update && { ...update, jumpTo: undefined };
  });
}

export function latestResponse(messages: BaseMessage[]): AIMessage | undefined {
  return messages.findLast((message) => AIMessage.isInstance(message));
}

function reasonFor(call: ToolCall, response: AIMessage | undefined): string | undefined {
  const holds = response && (metadataOf(response)[HOLDS] as Record<string, string> | undefined);
  return holds?.[keyOf(call)];
}
