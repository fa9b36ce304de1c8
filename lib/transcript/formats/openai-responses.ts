import * as z from 'zod';
import { asResult } from './entry.js';
import type { Entry, LoggedCall } from './entry.js';
import { chatMessage } from './openai-chat.js';
import { anything, callId, callInput, optionalText, schemaFor } from './shapes.js';
import type { ByType } from './shapes.js';

const FAILED_STATUSES: unknown[] = ['failed', 'incomplete'];

/** The API gives each part of a response as an item of its own. */
const calling = (call: LoggedCall): Entry[] => [
  { kind: 'response', text: '', calls: [call], continues: true },
];

/** The OpenAI Agents SDK spells the id `callId`. */
const ids = { call_id: callId, callId };

/** A built-in tool has no `name`: its item's type says what it is. */
const call = z
  .object({
    ...ids,
    type: z.string(),
    name: optionalText,
    arguments: callInput,
    input: callInput,
    action: anything,
    status: anything,
    output: anything,
    error: anything,
  })
  .transform(({ type, name, status, output, error, ...item }) => {
    const id = item.call_id ?? item.callId;
    const tool = name ?? type.replace(/_call$/, '');
    const input = item.arguments ?? item.input ?? item.action;
    // Only a call that the client runs has a `call_id`, and a result in a later item.
    if (id !== undefined || type === 'function_call') return calling({ id, tool, input });
    const failed = Boolean(error) || FAILED_STATUSES.includes(status);
    return calling({ tool, input, result: { output: error ?? output, failed } });
  });

const output = z
  .object({ ...ids, id: callId, output: anything, status: anything })
  .transform(({ output, status, ...item }) =>
    asResult({
      id: item.call_id ?? item.callId ?? item.id,
      output,
      failed: FAILED_STATUSES.includes(status),
    }),
  );

const as = (...entries: Entry[]) => z.unknown().transform(() => entries);

const ITEMS: ByType<Entry[]> = {
  message: chatMessage.transform((entries) =>
    entries.map((entry) => (entry.kind === 'response' ? { ...entry, continues: true } : entry)),
  ),
  function_call_result: output,
  tool_search_output: output,
  mcp_approval_request: as({ kind: 'pause' }),
  // It stands for an item that only OpenAI has.
  item_reference: as({ kind: 'gap' }),
  compaction: as({ kind: 'gap' }),
  reasoning: as(),
  // The calls that a program makes are items of their own.
  program: as(),
  program_output: as(),
  mcp_list_tools: as(),
  mcp_approval_response: as(),
  additional_tools: as(),
  compaction_trigger: as(),
};

const CALL_TYPE =
  /^(function|custom_tool|mcp|hosted_tool|(web|file|tool)_search|code_interpreter|image_generation|computer|(local_)?shell|apply_patch)_call(?<output>_output)?$/;

/** An item of the input or output of OpenAI's Responses API. */
export function responsesItem(type: unknown): z.ZodType<Entry[]> | undefined {
  const match = typeof type === 'string' && CALL_TYPE.exec(type);
  if (!match) return schemaFor(ITEMS, type);
  return match.groups!.output ? output : call;
}
