import * as z from 'zod';
import { anything, fieldsOf, optionalText } from '../../transcript/formats/shapes.js';
import type { Fields } from '../../transcript/formats/shapes.js';

/** It may hold the messages in place of its span. */
const DETAILS_EVENT = 'gen_ai.client.inference.operation.details';

const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** OTLP wraps each value in an object that names its type. */
function unwrap(value: unknown): unknown {
  const { arrayValue, kvlistValue, ...scalar } = fieldsOf(value);
  if (arrayValue) return listIn(fieldsOf(arrayValue).values).map(unwrap);
  return kvlistValue ? toFields(fieldsOf(kvlistValue).values) : Object.values(scalar)[0];
}

function toFields(pairs: unknown): Fields {
  const entries = listIn(pairs).map(fieldsOf);
  return Object.fromEntries(entries.map(({ key, value }) => [String(key), unwrap(value)]));
}

const milliseconds = z.coerce
  .number('must be a time in nanoseconds')
  .min(0)
  .max(2 ** 64)
  .transform((nanoseconds) => nanoseconds / 1e6);

/** A span in the JSON encoding of the OpenTelemetry Protocol. */
export const otlpSpan = z
  .object(
    {
      traceId: z.string(),
      spanId: z.string(),
      parentSpanId: optionalText,
      startTimeUnixNano: milliseconds,
      endTimeUnixNano: milliseconds,
      ...{ attributes: anything, droppedAttributesCount: anything },
      ...{ events: anything, status: anything },
    },
    'must be a span, since the file begins with traces',
  )
  .transform((span) => {
    const { code, message } = fieldsOf(span.status);
    const events = listIn(span.events).map(fieldsOf);
    const ofEvent = (name: string) => toFields(events.find((it) => it.name === name)?.attributes);
    const attributes = { ...ofEvent(DETAILS_EVENT), ...toFields(span.attributes) };
    const errorType = attributes['error.type'];
    const failed = code === 2 || code === 'STATUS_CODE_ERROR' || errorType !== undefined;
    return {
      traceId: span.traceId,
      id: span.spanId,
      parentId: span.parentSpanId,
      start: span.startTimeUnixNano,
      end: span.endTimeUnixNano,
      attributes,
      lacksAttributes: Number(span.droppedAttributesCount) > 0,
      failed,
      error: ofEvent('exception')['exception.message'] || message || errorType,
    };
  });

export type OtlpSpan = z.output<typeof otlpSpan>;

/** Rebuilds a list that was flattened into attributes such as `llm.tools.0.tool.json_schema`. */
export function listUnder(attributes: Fields, prefix: string): Fields[] {
  const items = new Map<number, [string, unknown][]>();
  for (const [name, value] of Object.entries(attributes)) {
    const match = name.startsWith(prefix) && /^\.(\d+)\.(.+)/.exec(name.slice(prefix.length));
    if (!match) continue;
    const index = Number(match[1]);
    if (!items.has(index)) items.set(index, []);
    items.get(index)!.push([match[2]!, value]);
  }
  return [...items].sort(([a], [b]) => a - b).map(([, fields]) => Object.fromEntries(fields));
}
