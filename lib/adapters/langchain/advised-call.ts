import { AIMessage, HumanMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import type { ModelRequest } from 'langchain';
import { METADATA_KEY, placeAdvice } from '../../agent/turn/advice-placement.js';
import type { Briefing, MessageFormat } from '../../agent/turn/advice-placement.js';

export type ModelHandler<Request> = (request: Request) => AIMessage | Promise<AIMessage>;

const ROLES: Record<string, string> = { human: 'user', ai: 'assistant' };

const isReasoning = ({ type }: { type: string }) => /reasoning|thinking/.test(type);

const FORMAT: MessageFormat<BaseMessage> = {
  roleOf: ({ type }) => ROLES[type] ?? type,
  metadataOf: (message) => metadataOf(message)[METADATA_KEY],
  userMessage: (text) => new HumanMessage(text),
  withoutReasoning(message) {
    if (typeof message.content === 'string') return [message];
    const { id, name, tool_calls, additional_kwargs, response_metadata } = message as AIMessage;
    const content = message.content.filter((block) => !isReasoning(block));
    if (content.length === 0 && !tool_calls?.length) return [];
    return [new AIMessage({ id, name, content, tool_calls, additional_kwargs, response_metadata })];
  },
};

/** Calls the model with memory's text added to its request. The agent's state gets no message. */
export async function callWithAdvice<Request extends ModelRequest>(
  request: Request,
  handler: ModelHandler<Request>,
  briefing: Briefing,
): Promise<AIMessage> {
  const { messages, pin } = placeAdvice(request.messages, briefing, nameOf(request.model), FORMAT);
  const response = await handler({ ...request, messages });
  const message = modelMessageIn(response);
  if (pin && message && (pin.always || hasReasoning(message))) {
    metadataOf(message)[METADATA_KEY] = pin.metadata;
  }
  return response;
}

/** With a `responseFormat` the handler gives a state update, whatever its type says. */
export function modelMessageIn(response: AIMessage): AIMessage | undefined {
  const { messages = [response] } = response as { messages?: BaseMessage[] };
  return messages.find((message) => AIMessage.isInstance(message));
}

function metadataOf(message: BaseMessage): Record<string, unknown> {
  return message.response_metadata;
}

function hasReasoning({ contentBlocks, usage_metadata }: AIMessage): boolean {
  if (usage_metadata?.output_token_details?.reasoning) return true;
  return contentBlocks.some(isReasoning);
}

/** A model that was given as a string has its name in `_defaultConfig`. */
function nameOf(chatModel: ModelRequest['model']): string {
  const { model, _defaultConfig } = chatModel as {
    model?: string;
    _defaultConfig?: { model?: string };
  };
  return `${chatModel.getName()} ${model ?? _defaultConfig?.model}`;
}
