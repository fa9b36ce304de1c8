import * as z from 'zod';
import { asCall, asResult } from './entry.js';
import type { Part } from './entry.js';
import { anything, callId, callInput, schemaFor } from './shapes.js';
import type { ByType } from './shapes.js';

/** LangChain's standard content blocks have the same types, with `args`. */
const toolCall = z
  .object({ id: callId, name: z.string(), arguments: callInput, args: callInput })
  .transform(({ id, name, ...call }) =>
    asCall({ id, tool: name, input: call.arguments ?? call.args }),
  );

/** The conventions have called the result both `result` and `response`. */
const toolResponse = z
  .object({ id: callId, response: anything, result: anything, is_error: anything })
  .transform(({ id, response, result, is_error }) =>
    asResult({ id, output: response ?? result, failed: is_error === true }),
  );

const PARTS: ByType<Part[]> = {
  tool_call: toolCall,
  // An agent's span has all of its responses in one message.
  tool_call_response: toolResponse.transform((parts) => [...parts, { kind: 'break' }]),
  server_tool_call: toolCall,
  server_tool_call_response: z
    .object({ id: callId, server_tool_call_response: anything })
    .transform(({ id, server_tool_call_response: output }) => asResult({ id, output })),
};

/** The parts of a message by OpenTelemetry's conventions for generative AI. */
export function openTelemetryPart(type: string): z.ZodType<Part[]> | undefined {
  return schemaFor(PARTS, type);
}
