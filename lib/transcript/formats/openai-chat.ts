import * as z from 'zod';
import { listOf } from '../../model/fields.js';
import { parseJson } from '../../model/json.js';
import { TranscriptBuilder } from '../transcript.builder.js';
import type { CallRequest } from '../transcript.builder.js';
import type { DeclaredTools, Turn } from '../transcript.js';

const MOST_MESSAGES = 10_000;
const MOST_PARALLEL_CALLS = 256;

/** How other formats put calls into `content`. Read as text, such a log would teach nothing. */
const FOREIGN_PARTS = ['tool_use', 'tool_result', 'tool-call', 'tool-result'];

/** A name with spaces or other signs in it was most likely made up by the model. */
const TOOL_NAME = /^[\p{L}\p{M}\p{N}_.:/-]{1,128}$/u;

/** A message in the OpenAI chat format. Other fields are allowed, and ignored. */
export interface ChatMessage {
  /** `user`, `assistant`, `tool` or `function`. `system` and `developer` messages are skipped. */
  role: string;
  content?: unknown;
  tool_calls?: readonly unknown[] | null;
  tool_call_id?: string | null;
  function_call?: unknown;
  name?: string | null;
}

const part = z.union([z.string(), z.object({ type: z.string(), text: z.string().nullish() })]);

const text = z
  .union([z.string(), z.array(part)], 'must be a string or a list of content parts')
  .nullish()
  .transform((content) => [content ?? []].flat())
  .refine(
    (parts) => parts.every((it) => typeof it === 'string' || !FOREIGN_PARTS.includes(it.type)),
    'holds a tool call or result, which the OpenAI chat format has in tool_calls and tool messages',
  )
  .transform((parts) =>
    parts.flatMap((it) => (typeof it === 'string' ? it : (it.text ?? []))).join('\n'),
  );

const callId = z
  .union([z.string(), z.number()], 'must be a string')
  .nullish()
  .transform((id) => id?.toString())
  .optional();
const invocation = z.object({ name: z.string(), arguments: z.unknown().optional() });
const toolCall = z
  .object({ id: callId, function: invocation.nullish(), custom: invocation.nullish() })
  .refine((call) => call.function ?? call.custom, { path: ['function'], error: 'is required' });

const message = z.discriminatedUnion(
  'role',
  [
    z.object({ role: z.enum(['system', 'developer']) }),
    z.object({ role: z.literal('user'), content: text }),
    z.object({
      role: z.literal('assistant'),
      content: text,
      tool_calls: listOf(toolCall, MOST_PARALLEL_CALLS).nullish(),
      function_call: invocation.nullish(),
    }),
    z.object({
      role: z.enum(['tool', 'function']),
      content: z.unknown().optional(),
      tool_call_id: callId,
      name: z.string().nullish(),
      // Not OpenAI's, but logs that were converted from other formats keep them.
      is_error: z.unknown().optional(),
      status: z.unknown().optional(),
    }),
  ],
  'must be a message whose role is system, developer, user, assistant, tool or function',
);

type Message = z.output<typeof message>;

/** Reads messages in the OpenAI chat format as turns. */
export const chatLog = listOf(message, MOST_MESSAGES).transform(toTurns);

function toTurns(messages: Message[]): Required<Turn>[] {
  const transcript = new TranscriptBuilder();
  for (const message of messages) {
    if (message.role === 'user') {
      transcript.addUserMessage(message.content);
    } else if (message.role === 'assistant') {
      transcript.addResponse({ text: message.content, calls: callsOf(message) });
    } else if (message.role === 'tool' || message.role === 'function') {
      const { tool_call_id: id, name, content: output, is_error, status } = message;
      const failed = is_error === true || status === 'error';
      transcript.addResult({ id, tool: name ?? undefined, output, failed });
    }
  }
  transcript.acceptUnanswered();
  return transcript.turns;
}

function callsOf(message: Extract<Message, { role: 'assistant' }>): CallRequest[] {
  const { tool_calls: current, function_call: older } = message;
  const calls = current?.length || !older ? (current ?? []) : [{ function: older }];
  return calls.map((request: z.output<typeof toolCall>) => {
    const { name, arguments: input } = (request.function ?? request.custom)!;
    const parsed = typeof input === 'string' ? parseJson(input) : undefined;
    return { id: request.id, tool: name, input: parsed ?? input };
  });
}

/** For a log that declares no tools: those that it calls, with no argument names. */
export function toolsCalledIn(turns: Turn[]): DeclaredTools {
  const names = turns.flatMap(({ steps = [] }) => steps.flat().map(({ tool }) => tool));
  return Object.fromEntries(names.filter((name) => TOOL_NAME.test(name)).map((name) => [name, []]));
}
