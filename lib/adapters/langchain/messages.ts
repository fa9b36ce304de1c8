import { AIMessage, HumanMessage, ToolMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import { resultOfLangChainMessage, TranscriptBuilder } from '../../agent/index.js';

/** Middleware marks what it writes in the user's role, such as a summary, with `lc_source`. */
export function isFromUser(message: BaseMessage): boolean {
  return HumanMessage.isInstance(message) && !message.additional_kwargs.lc_source;
}

/** `contextEditingMiddleware` replaces an old result by a placeholder, which hides whether it failed. */
export function isCleared(message: BaseMessage): boolean {
  return ToolMessage.isInstance(message) && 'context_editing' in message.response_metadata;
}

/** `message.text` first converts the content from each provider's format, which is slow. */
function textOf(message: BaseMessage): string {
  return typeof message.content === 'string' ? message.content : message.text;
}

export function transcriptOf(messages: Iterable<BaseMessage>): TranscriptBuilder {
  const transcript = new TranscriptBuilder();
  for (const message of messages) {
    if (isCleared(message) || message.additional_kwargs.lc_source === 'summarization') {
      transcript.addGap();
    }
    if (AIMessage.isInstance(message)) {
      const calls = message.tool_calls?.map(({ id, name, args }) => ({
        id,
        tool: name,
        input: args,
      }));
      transcript.addResponse({ text: textOf(message), calls });
    } else if (ToolMessage.isInstance(message)) {
      transcript.addResult(resultOfLangChainMessage(message));
    } else if (isFromUser(message)) {
      transcript.addUserMessage(textOf(message));
    }
  }
  return transcript;
}
