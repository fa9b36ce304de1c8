import * as z from 'zod';
import type { CallResult } from '../transcript.builder.js';
import { METADATA_KEY } from '../transcript.js';
import { asCall, asResult } from './entry.js';
import type { Part } from './entry.js';
import { anything, callId, callInput, fieldsOf, optionalText, schemaFor } from './shapes.js';
import type { ByType } from './shapes.js';

const OUTPUT_TYPES = ['text', 'json', 'content', 'error-text', 'error-json'];

/** Reads a `tool-result` part of one of the AI SDK's model messages. */
export function resultOfAiSdkPart(part: {
  toolCallId?: string;
  toolName?: string;
  output?: unknown;
  providerOptions?: unknown;
}): CallResult {
  const { toolCallId: id, toolName: tool, output } = part;
  const { type, value } = fieldsOf(output);
  if (type === 'execution-denied') return { id, tool, refused: true };
  if (typeof type !== 'string' || !OUTPUT_TYPES.includes(type)) return { id, tool, output };
  if (isMarkedAsHeld(part.providerOptions)) return { id, tool, failed: true, held: true };
  const isMarked = type === 'content' && Array.isArray(value) && value.some(isMarkedAsFailed);
  return { id, tool, output: value, failed: type.startsWith('error') || isMarked };
}

/** The adapter notes an MCP tool's `isError` here, since `@ai-sdk/mcp` drops it. */
function isMarkedAsFailed(part: unknown): boolean {
  return fieldsOf(fieldsOf(fieldsOf(part).providerOptions)[METADATA_KEY]).isError === true;
}

/** The adapter notes a hold here, since a host may hide the text of errors from its chat UI. */
function isMarkedAsHeld(metadata: unknown): boolean {
  return fieldsOf(fieldsOf(metadata)[METADATA_KEY]).held === true;
}

const STATES = [
  'input-streaming',
  'input-available',
  'approval-requested',
  'approval-responded',
  'output-available',
  'output-error',
  'output-denied',
] as const;

/** A UI message has a call and its result in one part, whose type ends in the tool's name. */
const uiTool = z
  .object({
    type: z.string(),
    toolName: optionalText,
    toolCallId: callId,
    state: z.enum(STATES),
    input: anything,
    output: anything,
    errorText: anything,
    approval: anything,
    callProviderMetadata: anything,
  })
  .transform(({ type, toolName, toolCallId: id, state, input, ...part }): Part[] => {
    const call = { id, tool: toolName ?? type.slice('tool-'.length), input };
    if (state === 'output-available') return asCall({ ...call, result: { output: part.output } });
    if (state === 'output-error') {
      const held = isMarkedAsHeld(part.callProviderMetadata) || undefined;
      return asCall({ ...call, result: { output: part.errorText, failed: true, held } });
    }
    if (state === 'output-denied' || fieldsOf(part.approval).approved === false) {
      return asCall({ ...call, result: { refused: true } });
    }
    return [...asCall(call), { kind: 'pause' }];
  });

/** Version 4 wrote `args`, `result` and `isError`. */
const PARTS: ByType<Part[]> = {
  'tool-call': z
    .object({ toolCallId: callId, toolName: z.string(), input: callInput, args: callInput })
    .transform(({ toolCallId: id, toolName: tool, input, args }) =>
      asCall({ id, tool, input: input ?? args }),
    ),
  'tool-result': z
    .object({
      ...{ toolCallId: callId, toolName: optionalText, providerOptions: anything },
      ...{ output: anything, result: anything, isError: anything },
    })
    .transform(({ output, result, isError, ...call }) =>
      asResult({
        ...resultOfAiSdkPart({ ...call, output: output ?? result }),
        ...(isError === true && { failed: true }),
      }),
    ),
  'tool-approval-request': z.unknown().transform(() => [{ kind: 'pause' }]),
  // A denied call also gets a result that says so.
  'tool-approval-response': z.unknown().transform(() => []),
  'step-start': z.unknown().transform(() => [{ kind: 'break' }]),
};

/** The parts of the AI SDK's model messages and UI messages. */
export function aiSdkPart(type: string, state: unknown): z.ZodType<Part[]> | undefined {
  const isUiTool = type === 'dynamic-tool' || (type.startsWith('tool-') && state !== undefined);
  return isUiTool ? uiTool : schemaFor(PARTS, type);
}
