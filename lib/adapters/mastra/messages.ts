import type { MastraDBMessage } from '@mastra/core/agent';
import { TranscriptBuilder } from '../../agent/index.js';
import type { CallResult } from '../../agent/index.js';

type Part = MastraDBMessage['content']['parts'][number];
type Invocation = Extract<Part, { type: 'tool-invocation' }>['toolInvocation'];

/** Observational Memory puts this message where it has summarised the conversation. */
const AFTER_SUMMARY = 'om-continuation';

/** Keeps all that a loop's messages ever had, since a processor may remove some of it on the way. */
export class SeenMessages {
  /** Whether the thread may have messages before these. */
  isTrimmed = false;
  private readonly byId = new Map<string, MastraDBMessage>();

  get transcript(): TranscriptBuilder {
    return transcriptOf(this.byId.values(), this.isTrimmed);
  }

  add(messages: MastraDBMessage[]): this {
    for (const { content, ...message } of messages) {
      const before = this.byId.get(message.id)?.content.parts ?? [];
      const parts = [...removedCalls(before, content.parts), ...content.parts];
      this.byId.set(message.id, { ...message, content: { ...content, parts } });
    }
    return this;
  }
}

/** The beginning of a message, if calls were trimmed from it. */
function removedCalls(before: Part[], now: Part[]): Part[] {
  const idOf = (part: Part) => part.type === 'tool-invocation' && part.toolInvocation.toolCallId;
  const kept = new Set(now.map(idOf));
  const last = before.findLastIndex((part) => idOf(part) && !kept.has(idOf(part)));
  const removed = before.slice(0, last + 1).filter((part) => !idOf(part) || !kept.has(idOf(part)));
  return last === -1 ? [] : [...removed, { type: 'step-start' }];
}

/** Reads Mastra's own messages, which have what each tool really gave. */
function transcriptOf(messages: Iterable<MastraDBMessage>, isTrimmed: boolean): TranscriptBuilder {
  const transcript = new TranscriptBuilder();
  if (isTrimmed) transcript.addGap();
  for (const message of messages) {
    const { parts } = message.content;
    if (message.id === AFTER_SUMMARY) transcript.addGap();
    else if (isFromUser(message)) transcript.addUserMessage(textOf(parts));
    else if (message.role === 'assistant') {
      for (const response of responsesIn(parts)) addResponse(transcript, response);
    }
  }
  return transcript;
}

/** What a user sends to a running agent is a signal, as are the framework's own reminders. */
function isFromUser({ role, content }: MastraDBMessage): boolean {
  const signal = content.metadata?.signal as { type?: string } | undefined;
  return role === 'user' || (role === 'signal' && signal?.type === 'user');
}

/** One message has all the responses of a loop. */
function responsesIn(parts: Part[]): Part[][] {
  const responses: Part[][] = [[]];
  for (const part of parts) {
    if (part.type === 'step-start') responses.push([]);
    else if (part.type === 'text' || part.type === 'tool-invocation') responses.at(-1)!.push(part);
  }
  return responses.filter(({ length }) => length > 0);
}

function addResponse(transcript: TranscriptBuilder, parts: Part[]): void {
  const invocations = parts.flatMap((part) =>
    part.type === 'tool-invocation' ? part.toolInvocation : [],
  );
  transcript.addResponse({ text: textOf(parts), calls: invocations.map(toRequest) });
  for (const invocation of invocations) {
    const result = resultOf(invocation);
    if (result) transcript.addResult({ ...toRequest(invocation), ...result });
  }
}

function toRequest({ toolCallId, toolName, args }: Invocation) {
  return { id: toolCallId, tool: toolName, input: args as unknown };
}

function resultOf({ state, result, isError, errorText }: Invocation): CallResult | undefined {
  if (state === 'result') return { output: result, failed: isError };
  if (state === 'output-error') return { output: errorText, failed: true };
  return state === 'output-denied' ? { refused: true } : undefined;
}

function textOf(parts: Part[]): string {
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}
