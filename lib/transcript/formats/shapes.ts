import * as z from 'zod';
import { parseJson } from '../../model/json.js';

export type Fields = Record<string, unknown>;

/** The fields of a value. One that is no object has none. */
export function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : {};
}

/**
 * Reads a value with the schema that `choose` gives for it, or refuses it with the message that
 * `choose` gives. A union would try each schema, and could not say which one was meant.
 */
export function chosenBy<T>(choose: (value: unknown) => z.ZodType<T> | string): z.ZodType<T> {
  return z.unknown().transform((input, { issues }) => {
    const schema = choose(input);
    const parsed = typeof schema === 'string' ? undefined : schema.safeParse(input);
    if (parsed?.success) return parsed.data;
    const { path, message } = parsed?.error.issues[0] ?? { path: [], message: schema as string };
    issues.push({ code: 'custom', path, message, input: undefined });
    return z.NEVER;
  });
}

/** Schemas by the `type` of what they read. */
export type ByType<T> = Record<string, z.ZodType<T>>;

export function schemaFor<T>(schemas: ByType<T>, type: unknown): z.ZodType<T> | undefined {
  return typeof type === 'string' && Object.hasOwn(schemas, type) ? schemas[type] : undefined;
}

/** Names a shape by its type, or else by its fields. Neither is quoted if it could be user data. */
export function notUnderstood(value: unknown): string {
  const isName = (name: unknown) => typeof name === 'string' && /^[a-z][\w.-]{0,59}$/i.test(name);
  const { type } = fieldsOf(value);
  const names = Object.keys(fieldsOf(value)).filter(isName).slice(0, 4);
  const shape = isName(type) ? `the type "${String(type)}"` : `the fields {${names.join(', ')}}`;
  return `has ${shape}, which no supported format has, and may hold a tool call`;
}

export const anything = z.unknown().optional();
export const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? undefined)
  .optional();

export const callId = z
  .union([z.string(), z.number()], 'must be a string')
  .nullish()
  .transform((id) => id?.toString())
  .optional();

/** Databases, traces and fine-tuning files often hold JSON as text. */
export function fromJsonText(value: unknown): unknown {
  return typeof value === 'string' ? (parseJson(value) ?? value) : value;
}

export const callInput = z.unknown().transform(fromJsonText).optional();
