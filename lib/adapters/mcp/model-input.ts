import type { JSONSchema } from 'zod/v4/core';
import { isJsonObject, parseJson } from '../../model/json.js';

type Schema = JSONSchema.BaseSchema;

/**
 * Mends what models often get wrong in a tool's input: null or "" for an optional field, and JSON
 * sent as text. Whatever else does not fit the schema is left for validation to name.
 */
export function mendInput(input: unknown, schema: Schema): unknown {
  const isEncoded = typeof input === 'string' && schema.type !== 'string';
  const value = isEncoded ? (parseJson(input) ?? input) : input;
  const { items, properties, required = [] } = schema;
  if (Array.isArray(value) && items) return value.map((item) => mendInput(item, items as Schema));
  if (!isJsonObject(value) || !properties) return value;

  const mended: Record<string, unknown> = { ...value };
  for (const [name, property] of Object.entries(properties)) {
    const isLeftOut = !required.includes(name) && (value[name] ?? '') === '';
    if (isLeftOut) delete mended[name];
    else mended[name] = mendInput(value[name], property as Schema);
  }
  return mended;
}
