import { AIMessage, HumanMessage, ToolMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import { prepend } from '../agent/framework.js';
import { TranscriptBuilder } from '../agent/transcript.builder.js';

export function questionIndex(messages: BaseMessage[]): number {
  return messages.findLastIndex((message) => HumanMessage.isInstance(message));
}

export function withProcedures(messages: BaseMessage[], procedures: string): BaseMessage[] {
  const index = questionIndex(messages);
  if (index === -1) return messages;
  const { id, name, content, additional_kwargs, response_metadata } = messages[index]!;
  const fields = { id, name, additional_kwargs, response_metadata };
  return messages.with(
    index,
    new HumanMessage({ ...fields, content: prepend(procedures, content) }),
  );
}

export function transcriptOf(messages: Iterable<BaseMessage>): TranscriptBuilder {
  const transcript = new TranscriptBuilder();
  for (const message of messages) {
    if (AIMessage.isInstance(message)) {
      const calls = message.tool_calls ?? [];
      transcript.addStep(calls.map(({ id = '', name, args }) => ({ id, tool: name, input: args })));
    } else if (ToolMessage.isInstance(message)) {
      const result = { output: message.content, failed: message.status === 'error' };
      transcript.addResult(message.tool_call_id, result);
    }
  }
  return transcript;
}
