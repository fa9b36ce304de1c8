interface ObjectSchema {
  properties?: object;
  anyOf?: unknown[];
  oneOf?: unknown[];
  allOf?: unknown[];
}

/** The names of the top-level properties that a JSON Schema lists. A free-form map lists none. */
export function declaredArguments(jsonSchema: unknown): string[] {
  const {
    properties = {},
    anyOf = [],
    oneOf = [],
    allOf = [],
  } = Object(jsonSchema) as ObjectSchema;
  const inParts = [...anyOf, ...oneOf, ...allOf].flatMap(declaredArguments);
  return [...new Set([...Object.keys(properties), ...inParts])];
}
