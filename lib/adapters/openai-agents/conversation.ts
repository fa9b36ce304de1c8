import type { AgentInputItem, FunctionCallItem, FunctionCallResultItem } from '@openai/agents';
import { TranscriptBuilder } from '../../agent/index.js';
import type { CallRequest } from '../../agent/index.js';

/** What the SDK tells the model in place of a result, unless the host words it. */
const REFUSAL = 'Tool execution was not approved.';
const UNKNOWN_TOOL = /^Tool '.*' not found\.$/;

/** `user`, `system`, `tool` for any result, and `assistant` for any part of a response. */
export function roleOf(item: AgentInputItem): string {
  if ('role' in item) return item.role;
  return /_(?:result|output)$/.test(item.type) ? 'tool' : 'assistant';
}

export const isCall = (item: AgentInputItem): item is FunctionCallItem =>
  item.type === 'function_call';

export function toRequest({ callId, name, arguments: text }: FunctionCallItem): CallRequest {
  try {
    return { id: callId, tool: name, input: JSON.parse(text) };
  } catch {
    return { id: callId, tool: name };
  }
}

/** Reads the SDK's items, each of which is a message, a result or one part of a response. */
export class Conversation extends TranscriptBuilder {
  private readonly errorIds = new Set<string>();

  constructor(private readonly wasRefused: (result: FunctionCallResultItem) => boolean) {
    super();
  }

  /** The next result of this call is an error, though its item will not say so. */
  noteError(callId: string): void {
    this.errorIds.add(callId);
  }

  addItems(items: AgentInputItem[]): void {
    let response: AgentInputItem[] = [];
    const endResponse = () => {
      const text = response.map((part) => ('role' in part ? textOf(part.content) : '')).join('');
      if (response.length > 0) {
        this.addResponse({ text, calls: response.filter(isCall).map(toRequest) });
      }
      response = [];
    };
    for (const item of items) {
      if (item.type !== 'compaction' && roleOf(item) === 'assistant') {
        response.push(item);
        continue;
      }
      endResponse();
      if (item.type === 'compaction') this.addGap();
      if (item.type === 'function_call_result') this.addResultItem(item);
      if ('role' in item && item.role === 'user') this.addUserMessage(textOf(item.content));
    }
    endResponse();
  }

  /** A handoff counts as done even if its input filter has removed the result. */
  addLatestResults(items: AgentInputItem[], handoffs: Iterable<string>): void {
    for (const item of items.slice(items.findLastIndex(isCall) + 1)) {
      if (item.type === 'function_call_result') this.addResultItem(item);
    }
    for (const tool of handoffs) this.addResult({ tool });
  }

  private addResultItem(item: FunctionCallResultItem): void {
    const call = { id: item.callId, tool: item.name };
    const output = textOf(item.output);
    if (output === REFUSAL || this.wasRefused(item)) this.addResult({ ...call, refused: true });
    else {
      const failed =
        this.errorIds.delete(item.callId) ||
        item.status === 'incomplete' ||
        UNKNOWN_TOOL.test(output);
      this.addResult({ ...call, output, failed });
    }
  }
}

function textOf(content: string | object | object[]): string {
  if (typeof content === 'string') return content;
  return ([content].flat() as { text?: string }[]).flatMap(({ text }) => text ?? []).join('\n');
}
