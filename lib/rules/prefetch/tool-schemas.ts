import { isJsonObject } from '../../model/json.js';

const MOST_DEPTH = 8;

/**
 * Whether a value can be nobody's data: a boolean, an empty value, or one that the tool's schema
 * lists for the argument. Any other may be a customer's, however many runs share it.
 */
export function isConstant(value: unknown, argument: string, schema: unknown): boolean {
  if (typeof value === 'boolean' || value === null || value === '') return true;
  if (typeof value === 'object') return Object.keys(value).length === 0;
  return alternativesOf(schema, schema)
    .flatMap(({ properties }) => alternativesOf(memberOf(properties, argument), schema))
    .some(
      (part) => part.const === value || (Array.isArray(part.enum) && part.enum.includes(value)),
    );
}

/** A schema with those that it combines or refers to. */
function alternativesOf(schema: unknown, root: unknown, depth = 0): Record<string, unknown>[] {
  if (!isJsonObject(schema) || depth > MOST_DEPTH) return [];
  const { anyOf, oneOf, allOf, $ref } = schema;
  const referred =
    typeof $ref === 'string' && $ref.startsWith('#/')
      ? $ref.split('/').slice(1).reduce(memberOf, root)
      : undefined;
  const parts = [anyOf, oneOf, allOf, referred].flat();
  return [schema, ...parts.flatMap((part) => alternativesOf(part, root, depth + 1))];
}

export function memberOf(object: unknown, key: string): unknown {
  return isJsonObject(object) && Object.hasOwn(object, key) ? object[key] : undefined;
}
