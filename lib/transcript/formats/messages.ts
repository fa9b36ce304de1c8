import * as z from 'zod';
import { listOf } from '../../model/fields.js';
import { content } from './content.js';
import { textOf } from './entry.js';
import type { Entry } from './entry.js';
import { langChainMessage } from './langchain.js';
import { chatMessage } from './openai-chat.js';
import { responsesItem } from './openai-responses.js';
import { chosenBy, fieldsOf, fromJsonText, notUnderstood } from './shapes.js';

const MOST_MESSAGES = 10_000;

const BODIES = ['content', 'parts', 'tool_calls', 'function_call'];

/** How chat templates write a call into a model's text. */
const CALL_IN_TEXT =
  /<(?:tool_call|functioncall|function_calls?|tool_use)>|<function=|\[TOOL_CALLS]/;

/** A message in one of the formats that `learn` reads. */
export type ChatMessage = object;

/** Each message shows its format, so a log may mix them. */
const message = chosenBy((value) => {
  const fields = fieldsOf(value);
  const { role, type } = fields;
  // Anthropic's responses have the type `message` too, but each is whole.
  const schema =
    langChainMessage(fields) ?? ('stop_reason' in fields ? undefined : responsesItem(type));
  const isChat = role !== undefined && (type === undefined || BODIES.some((it) => it in fields));
  return schema ?? (isChat ? chatMessage : notUnderstood(value));
});

/** Reads messages in any supported format. */
export const messageList = z
  .preprocess(fromJsonText, listOf(message, MOST_MESSAGES))
  .transform((lists) => lists.flat());

/** As `messageList`, for a whole conversation. One whose calls were not found would teach nothing. */
export const conversationMessages = messageList.check(({ value, issues }) => {
  const message = signOfUnreadCalls(value);
  if (message) issues.push({ code: 'custom', message, input: undefined });
});

export function signOfUnreadCalls(entries: Entry[]): string | undefined {
  const responses = entries.filter((entry) => entry.kind === 'response');
  if (responses.some(({ calls }) => calls.length > 0)) return undefined;
  const [tag] = responses.flatMap(({ text }) => CALL_IN_TEXT.exec(text) ?? []);
  if (tag) return `has tool calls as text, after "${tag}", which no supported format has`;
  const isAnswered = entries.some(
    ({ kind }, index) => kind === 'result' && entries[index - 1]?.kind === 'response',
  );
  return isAnswered ? 'has results of tools, but no call in a supported format' : undefined;
}

/** A system prompt that a request has beside its messages. */
export const systemText = content.transform(textOf);
