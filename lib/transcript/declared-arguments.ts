/** The names of the top-level properties that a JSON Schema lists. A free-form map lists none. */
export function declaredArguments(jsonSchema: unknown): string[] {
  const { properties, anyOf, oneOf, allOf } = Object(jsonSchema) as Record<string, unknown>;
  const parts = [anyOf, oneOf, allOf].filter((list) => Array.isArray(list)).flat();
  return [...new Set([...Object.keys(properties ?? {}), ...parts.flatMap(declaredArguments)])];
}
