import { AIMessage, HumanMessage, ToolMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import { TranscriptBuilder } from '../../agent/index.js';

/** Middleware marks what it writes in the user's role, such as a summary, with `lc_source`. */
export function isFromUser(message: BaseMessage): boolean {
  return HumanMessage.isInstance(message) && !message.additional_kwargs.lc_source;
}

export function transcriptOf(messages: Iterable<BaseMessage>): TranscriptBuilder {
  const transcript = new TranscriptBuilder();
  for (const message of messages) {
    if (AIMessage.isInstance(message)) {
      const calls = message.tool_calls?.map(({ id, name, args }) => ({
        id,
        tool: name,
        input: args,
      }));
      transcript.addResponse({ text: message.text, calls });
    } else if (ToolMessage.isInstance(message)) {
      const { tool_call_id: id, name: tool, content: output, status } = message;
      transcript.addResult({ id, tool, output, failed: status === 'error' });
    } else if (isFromUser(message)) {
      transcript.addUserMessage(message.text);
    }
  }
  return transcript;
}
