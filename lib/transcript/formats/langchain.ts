import * as z from 'zod';
import type { CallResult } from '../transcript.builder.js';
import { asResult } from './entry.js';
import type { Entry } from './entry.js';
import { chatMessage } from './openai-chat.js';
import { anything, callId, fieldsOf, optionalText } from './shapes.js';
import type { Fields } from './shapes.js';

/** What `humanInTheLoopMiddleware` puts before the result of a call that a person has edited. */
const EDIT_NOTICE = /^(?=.* Executed instead: ).*\n\nTool response:\n/;

const KIND = /^(human|ai|system|tool|function|chat|generic)(?:Message(?:Chunk)?)?$/i;

/** Reads LangChain's `ToolMessage`. */
export function resultOfLangChainMessage(message: {
  tool_call_id?: string;
  name?: string;
  content?: unknown;
  status?: unknown;
  additional_kwargs?: unknown;
}): CallResult {
  const { tool_call_id: id, name: tool, content, status } = message;
  const { decision } = fieldsOf(fieldsOf(message.additional_kwargs).lc_data);
  if (decision === 'reject') return { id, tool, refused: true };
  const output = typeof content === 'string' ? content.replace(EDIT_NOTICE, '') : content;
  return { id, tool, output, failed: status === 'error' };
}

const toolMessage = z
  .object({
    ...{ tool_call_id: callId, name: optionalText },
    ...{ content: anything, status: anything, additional_kwargs: anything },
  })
  .transform((message) => asResult(resultOfLangChainMessage(message)));

const gap = z.unknown().transform((): Entry[] => [{ kind: 'gap' }]);
const nothing = z.unknown().transform((): Entry[] => []);

/** Its calls are in `tool_calls`. The content may repeat them, in the form of any provider. */
function toAssistant(message: Fields): Fields {
  const { content, tool_calls: calls, additional_kwargs: extra } = message;
  const { tool_calls, function_call } = fieldsOf(extra);
  if (!Array.isArray(calls) || calls.length === 0) return { content, tool_calls, function_call };
  const isText = (part: unknown) => typeof part === 'string' || fieldsOf(part).type === 'text';
  return { content: Array.isArray(content) ? content.filter(isText) : content, tool_calls: calls };
}

function schemaOf(kind: string, message: Fields): z.ZodType<Entry[]> {
  const { lc_source: source } = fieldsOf(message.additional_kwargs);
  const isCleared = 'context_editing' in fieldsOf(message.response_metadata);
  if (source === 'summarization' || (kind === 'tool' && isCleared)) return gap;
  if (kind === 'tool') return toolMessage;
  if (kind === 'chat' || kind === 'generic') return chatMessage;
  // Middleware marks what it writes in the user's role.
  if (kind === 'human' && source) return nothing;
  const fields = kind === 'ai' ? toAssistant(message) : message;
  return z.preprocess(() => ({ ...fields, role: kind }), chatMessage);
}

/**
 * A LangChain message as `JSON.stringify` or Python's `dumps` writes it, as a chat history stores
 * it under `data`, or with its fields beside its `type`, as LangGraph and LangSmith give it.
 */
export function langChainMessage(message: Fields): z.ZodType<Entry[]> | undefined {
  const { lc, id, role, type, kwargs, data } = message;
  const name: unknown = lc && Array.isArray(id) ? id.at(-1) : role === undefined && type;
  const kind = typeof name === 'string' ? KIND.exec(name)?.[1]?.toLowerCase() : undefined;
  const fields = kwargs ?? data ?? ('content' in message ? message : undefined);
  if (!kind || !fields) return undefined;
  return z.preprocess(() => fields, schemaOf(kind, fieldsOf(fields)));
}
