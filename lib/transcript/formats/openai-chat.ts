import * as z from 'zod';
import { listOf } from '../../model/fields.js';
import type { DeclaredTools, ToolCall, Turn } from '../transcript.js';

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

const callId = z.union([z.string(), z.number()], 'must be a string').nullish();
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
type Waiting = { id: z.output<typeof callId>; call: ToolCall }[];

/** Reads messages in the OpenAI chat format as turns. A reply without calls is an empty step. */
export const chatLog = listOf(message, MOST_MESSAGES).transform(toTurns);

function toTurns(messages: Message[]): Required<Turn>[] {
  const turns: Required<Turn>[] = [];
  let waiting: Waiting = [];
  for (const message of messages) {
    if (message.role === 'user') {
      turns.push({ question: message.content, steps: [], answer: '' });
    } else if (message.role === 'assistant') {
      const requested = callsOf(message);
      if (turns.length === 0) turns.push({ question: '', steps: [], answer: '' });
      turns.at(-1)!.steps.push(requested.map(({ call }) => call));
      if (message.content) turns.at(-1)!.answer = message.content;
      // Some providers number their calls afresh in each response, so the latest come first.
      waiting = [...requested, ...waiting].slice(0, MOST_PARALLEL_CALLS);
    } else if (message.role === 'tool' || message.role === 'function') {
      addResult(waiting, message);
    }
  }
  // A loop may end with a call that has no result, such as a hand-over.
  const lastCalls = turns.at(-1)?.steps.at(-1);
  for (const { call } of waiting) if (lastCalls?.includes(call)) call.failed = false;
  return turns;
}

/** A call counts as failed until its result comes. */
function callsOf(message: Extract<Message, { role: 'assistant' }>): Waiting {
  const { tool_calls: current, function_call: older } = message;
  const calls = current?.length || !older ? (current ?? []) : [{ function: older }];
  return calls.map((request: z.output<typeof toolCall>) => {
    const { name, arguments: input } = (request.function ?? request.custom)!;
    return { id: request.id, call: { tool: name, input: parseArguments(input), failed: true } };
  });
}

function parseArguments(input: unknown): unknown {
  try {
    return typeof input === 'string' ? JSON.parse(input) : input;
  } catch {
    return input;
  }
}

/** Without ids, a result goes by its tool's name, and then by its place. */
function addResult(waiting: Waiting, result: Extract<Message, { role: 'tool' | 'function' }>) {
  const index = waiting.findIndex(({ id, call }) =>
    id && result.tool_call_id
      ? id === result.tool_call_id
      : !result.name || result.name === call.tool,
  );
  if (index === -1) return;
  const { call } = waiting.splice(index, 1)[0]!;
  call.output = result.content;
  call.failed = result.is_error === true || result.status === 'error';
}

/** For a log that declares no tools: those that it calls, with no argument names. */
export function toolsCalledIn(turns: Turn[]): DeclaredTools {
  const names = turns.flatMap(({ steps = [] }) => steps.flat().map(({ tool }) => tool));
  return Object.fromEntries(names.filter((name) => TOOL_NAME.test(name)).map((name) => [name, []]));
}
