import { AIMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import type { ModelRequest } from 'langchain';
import { METADATA_KEY, placeAdvice } from '../../agent/index.js';
import type { Briefing } from '../../agent/index.js';
import { MESSAGE_FORMAT, metadataOf } from './message-format.js';

export type ModelHandler<Request> = (request: Request) => AIMessage | Promise<AIMessage>;

/** Calls the model with memory's text added to its request. The agent's state gets none of it. */
export async function callWithAdvice<Request extends ModelRequest>(
  request: Request,
  handler: ModelHandler<Request>,
  briefing: Briefing,
): Promise<AIMessage> {
  const { messages, pin } = placeAdvice(request.messages, briefing, MESSAGE_FORMAT);
  const response = await handler({ ...request, messages });
  const message = modelMessageIn(response);
  if (pin && message) metadataOf(message)[METADATA_KEY] = pin;
  return response;
}

/** With a `responseFormat` the handler gives a state update, whatever its type says. */
export function modelMessageIn(response: AIMessage): AIMessage | undefined {
  const { messages = [response] } = response as { messages?: BaseMessage[] };
  return messages.find((message) => AIMessage.isInstance(message));
}
