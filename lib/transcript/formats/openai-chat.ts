import * as z from 'zod';
import { listOf } from '../../model/fields.js';
import { content, holdsResults } from './content.js';
import { asCall, asResult, fromModel, fromUser, isEntry, textOf } from './entry.js';
import type { Entry, Part } from './entry.js';
import {
  anything,
  callId,
  callInput,
  chosenBy,
  fieldsOf,
  fromJsonText,
  optionalText,
  schemaFor,
} from './shapes.js';
import type { ByType, Fields } from './shapes.js';

const MOST_PARALLEL_CALLS = 256;

/** Where other programs put calls, such as `toolCalls` or `toolInvocations`. */
const CALL_FIELD = /^(tool|function)_?(call|use|invocation|request)s?$/i;

/** OpenAI's custom tools have `input`, and LangChain's calls `args`. */
const invocation = z
  .object({ name: z.string(), arguments: callInput, input: callInput, args: callInput })
  .transform(({ name, ...call }) => ({
    tool: name,
    input: call.arguments ?? call.input ?? call.args,
  }));

const nestedCall = z
  .object({ id: callId, function: invocation.nullish(), custom: invocation.nullish() })
  .refine((call) => call.function ?? call.custom, { path: ['function'], error: 'is required' })
  .transform(({ id, ...call }) => asCall({ id, ...(call.function ?? call.custom)! }));

const flatCall = z
  .intersection(z.object({ id: callId }), invocation)
  .transform((call) => asCall(call));

const toolCall = chosenBy((call) => {
  const { name, function: nested } = fieldsOf(call);
  return typeof name === 'string' && !nested ? flatCall : nestedCall;
});

export const toolCalls = z
  .preprocess(fromJsonText, listOf(toolCall, MOST_PARALLEL_CALLS).nullish())
  .optional()
  .transform((calls) => calls?.flat() ?? []);

/** Messages with `parts` may repeat their text as `content`. */
const body = { content, parts: content };
const partsOf = (message: { content: Part[]; parts: Part[] }) =>
  message.parts.length > 0 ? message.parts : message.content;

const system = z
  .object(body)
  .transform((message): Entry[] => [{ kind: 'system', text: textOf(partsOf(message)) }]);

/** The AI SDK puts a summary in the user's role. */
const user = z
  .object({ ...body, summary: anything })
  .refine((message) => partsOf(message).every(({ kind }) => kind !== 'call'), {
    error: "holds a tool call in the user's role",
  })
  .transform((message): Entry[] =>
    message.summary === true ? [{ kind: 'gap' }] : fromUser(partsOf(message)),
  );

const assistant = z
  .object({
    ...body,
    tool_calls: toolCalls,
    function_call: z.preprocess(fromJsonText, invocation.nullish()).optional(),
    weight: anything,
  })
  .transform(({ tool_calls: current, function_call: older, weight, ...message }) => {
    const calls = current.length > 0 || !older ? current : asCall(older);
    // Logs that were converted from another format may have a call in both places.
    const parts = partsOf(message).filter(({ kind }) => kind !== 'call' || calls.length === 0);
    return fromModel([...parts, ...calls]).map((entry) =>
      weight === 0 && entry.kind === 'response' ? { ...entry, isNoExample: true } : entry,
    );
  });

const results = z.object(body).transform((message): Entry[] => partsOf(message).filter(isEntry));

const result = z
  .object({
    content: anything,
    parts: content,
    tool_call_id: callId,
    name: optionalText,
    // Not OpenAI's, but logs that were converted from other formats keep them.
    is_error: anything,
    error: anything,
    status: anything,
  })
  .transform(({ tool_call_id: id, name: tool, content, parts, is_error, error, status }) => {
    const failed = is_error === true || error === true || status === 'error';
    return asResult({ id, tool, output: parts.length > 0 ? textOf(parts) : content, failed });
  });

const tool = chosenBy<Entry[]>((message) => {
  const { content, parts } = fieldsOf(message);
  return holdsResults(content) || holdsResults(parts) ? results : result;
});

const BY_ROLE: ByType<Entry[]> = {
  ...{ system, developer: system, user, human: user },
  ...{ assistant, ai: assistant, model: assistant, tool, function: tool },
};

const unknownRole = z
  .object({ role: z.never('must be system, developer, user, assistant, tool or function') })
  .transform((): Entry[] => []);

function unknownCallField(message: Fields): string | undefined {
  const isFilled = (value: unknown) =>
    typeof value === 'string' ? /^\s*[[{]./.test(value) : Object.keys(fieldsOf(value)).length > 0;
  return Object.keys(message).find(
    (name) =>
      CALL_FIELD.test(name) &&
      !['tool_calls', 'function_call'].includes(name) &&
      isFilled(message[name]),
  );
}

/** A message with a role. OpenAI's chat API has this form, and other formats add kinds of content. */
export const chatMessage = chosenBy((value) => {
  const message = fieldsOf(value);
  const field = unknownCallField(message);
  if (field) return `has calls in "${field}", which no supported format has`;
  return schemaFor(BY_ROLE, message.role) ?? unknownRole;
});
