import type { AgentInputItem, ModelRequest } from '@openai/agents';
import { appendText, placeAdvice } from '../../agent/index.js';
import type { Briefing, MessageFormat, Pin } from '../../agent/index.js';
import { isCall, roleOf } from './conversation.js';

/** Opens with no key, so the reasoning that carries it is left out of the request. */
const LOST_PIN: Pin = { learned: '' };

/**
 * Adds memory's text to the requests of one run. An item has no field for a pin, since the SDK sends
 * all of `providerData` to OpenAI. So pins are kept here, and end with the run.
 */
export class AdvisedRequests {
  /** By the key of each item of this run's responses. Only a response's first item has its pin. */
  private readonly pins = new Map<string, Pin | undefined>();
  /** What OpenAI has of this run, if it keeps the conversation and is sent only what is new. */
  private stored: AgentInputItem[] = [];

  private readonly format: MessageFormat<AgentInputItem> = {
    roleOf,
    withText,
    userMessage: (content) => ({ role: 'user', content }),
    withoutSignedReasoning: (item) => (isSignedReasoning(item) ? undefined : item),
    pinOf: (item) => {
      if (this.pins.has(keyOf(item))) return this.pins.get(keyOf(item));
      // An earlier run's reasoning may be signed over text that is gone.
      return isSignedReasoning(item) ? LOST_PIN : undefined;
    },
  };

  /** Gives the request to send, and a function to call with its response's items. */
  advise(request: ModelRequest, briefing: Briefing) {
    const { stored } = this;
    const conversation = [...stored, ...(request.input as AgentInputItem[])];
    const { messages, pin } = placeAdvice(conversation, briefing, this.format);
    const noteResponse = (items: AgentInputItem[]) => {
      items.forEach((item, index) => this.pins.set(keyOf(item), index === 0 ? pin : undefined));
      if (isKeptByOpenAi(request)) this.stored = [...conversation, ...items];
    };
    return { request: { ...request, input: messages.slice(stored.length) }, noteResponse };
  }
}

export function isKeptByOpenAi(
  options: Pick<ModelRequest, 'conversationId' | 'previousResponseId'>,
) {
  return Boolean(options.conversationId ?? options.previousResponseId);
}

/** The SDK copies items for each request, and may drop a reasoning item's id. */
function keyOf(item: AgentInputItem): string {
  if (isCall(item)) return JSON.stringify([item.callId, item.name, item.arguments]);
  if (item.type === 'reasoning') return JSON.stringify([item.content, item.providerData]);
  return item.id ?? JSON.stringify('content' in item ? item.content : item);
}

function withText(item: AgentInputItem, text: string): AgentInputItem | undefined {
  if ('role' in item && item.role === 'user') {
    const { content } = item;
    if (typeof content === 'string') return { ...item, content: appendText(content, text)! };
    return { ...item, content: [...content, { type: 'input_text', text }] };
  }
  // A program's calls return to the program, which reads them as data.
  if (item.type !== 'function_call_result' || item.caller?.type === 'program') return undefined;
  const { output } = item;
  if (Array.isArray(output)) return { ...item, output: [...output, { type: 'input_text', text }] };
  if (typeof output === 'string') return { ...item, output: appendText(output, text)! };
  if (output.type !== 'text') return undefined;
  return { ...item, output: { ...output, text: appendText(output.text, text)! } };
}

/** Claude's, through the SDK's bridge to the AI SDK, which files it under the provider's name. */
function isSignedReasoning({ type, providerData = {} }: AgentInputItem): boolean {
  const entries = Object.values(providerData) as ({ [key: string]: unknown } | undefined)[];
  return type === 'reasoning' && entries.some((entry) => entry?.signature ?? entry?.redactedData);
}
