import type { ModelMessage, UserModelMessage } from 'ai';
import { prepend } from '../agent/framework.js';
import { TranscriptBuilder } from '../agent/transcript.builder.js';

const FAILED_OUTPUTS = ['error-text', 'error-json', 'execution-denied'];

const isFromUser = (message: ModelMessage): message is UserModelMessage => message.role === 'user';

/** The text of the user's latest message. */
export function questionIn(messages: ModelMessage[]): string {
  const content = messages.findLast(isFromUser)?.content ?? '';
  if (typeof content === 'string') return content;
  return content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}

export function withProcedures(messages: ModelMessage[], procedures: string): ModelMessage[] {
  const question = messages.findLast(isFromUser);
  return messages.map((message) =>
    message === question
      ? { ...question, content: prepend(procedures, question.content) }
      : message,
  );
}

/** The calls since the user's latest message, so a resumed call has those from before its pause. */
export function transcriptOf(messages: ModelMessage[]): TranscriptBuilder {
  const transcript = new TranscriptBuilder();
  for (const { content } of messages.slice(messages.findLastIndex(isFromUser) + 1)) {
    if (!Array.isArray(content)) continue;
    const calls = content.filter((part) => part.type === 'tool-call');
    transcript.addStep(
      calls.map((call) => ({ id: call.toolCallId, tool: call.toolName, input: call.input })),
    );
    for (const { toolCallId, output } of content.filter((part) => part.type === 'tool-result')) {
      const failed = FAILED_OUTPUTS.includes(output.type);
      transcript.addResult(toolCallId, {
        output: 'value' in output ? output.value : undefined,
        failed,
      });
    }
  }
  return transcript;
}
