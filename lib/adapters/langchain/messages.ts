import { AIMessage, HumanMessage, ToolMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import { TranscriptBuilder } from '../../transcript/transcript.builder.js';

/** Middleware marks what it writes in the user's role, such as a summary, with `lc_source`. */
export function isFromUser(message: BaseMessage): boolean {
  return HumanMessage.isInstance(message) && !message.additional_kwargs.lc_source;
}

export function transcriptOf(messages: Iterable<BaseMessage>): TranscriptBuilder {
  const transcript = new TranscriptBuilder();
  for (const message of messages) {
    if (AIMessage.isInstance(message)) {
      transcript.addAnswer(message.text);
      const calls = message.tool_calls ?? [];
      transcript.addStep(calls.map(({ id = '', name, args }) => ({ id, tool: name, input: args })));
    } else if (ToolMessage.isInstance(message)) {
      const result = { output: message.content, failed: message.status === 'error' };
      transcript.addResult(message.tool_call_id, result);
    } else if (isFromUser(message)) {
      transcript.addUserMessage(message.text);
    }
  }
  return transcript;
}
