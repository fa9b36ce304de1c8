import * as z from 'zod';
import { listOf } from '../../model/fields.js';
import { aiSdkPart } from './ai-sdk.js';
import { anthropicPart } from './anthropic.js';
import { asText } from './entry.js';
import type { Part } from './entry.js';
import { openTelemetryPart } from './opentelemetry.js';
import { chosenBy, fieldsOf, notUnderstood, optionalText } from './shapes.js';

const MOST_PARTS = 10_000;

const TEXT_TYPE = /^((input|output)_)?text$/;
/** Media, reasoning, citations and an application's own data hold no call. */
const INERT_TYPE =
  /^(data-|source-|reasoning)|ReasoningContent$|^(\w+_)?(image|audio|video|file|document|thinking)(_\w+)?$|^(refusal|blob|uri|media|text-plain|search_result|container_upload|mcp_tool_listing|tool_(addition|removal))$/;

const plainText = z.string().transform(asText);
const textPart = z
  .object({ text: optionalText, content: optionalText })
  .transform(({ text, content }) => asText(text ?? content));
const nothing = z.unknown().transform((): Part[] => []);
const compaction = z.unknown().transform((): Part[] => [{ kind: 'gap' }]);

/** No two formats give one type different meanings, so a part is read by its type alone. */
const part = chosenBy<Part[]>((value) => {
  if (typeof value === 'string') return plainText;
  const { type, state } = fieldsOf(value);
  if (typeof type !== 'string') return notUnderstood(value);
  if (TEXT_TYPE.test(type)) return textPart;
  if (type === 'compaction') return compaction;
  const schema = aiSdkPart(type, state) ?? anthropicPart(type) ?? openTelemetryPart(type);
  return schema ?? (INERT_TYPE.test(type) ? nothing : notUnderstood(value));
});

const parts = listOf(part, MOST_PARTS).transform((lists) => lists.flat());

/** The content of a message, in any format. */
export const content = chosenBy<Part[]>((value) => {
  if (value === null || value === undefined) return nothing;
  if (typeof value === 'string') return plainText;
  return Array.isArray(value) ? parts : 'must be a string or a list of content parts';
})
  .optional()
  .transform((given) => given ?? []);

/** Whether a tool's message holds results as parts, and is not the result itself. */
export function holdsResults(given: unknown): boolean {
  const isResult = (each: unknown) =>
    /^tool[-_](result|call_response|approval-response)$/.test(String(fieldsOf(each).type));
  return Array.isArray(given) && given.some(isResult);
}
