/** Text inside JSON inside content parts is as deep as tools go. */
const MAX_DEPTH = 4;

/** Where APIs put the words of an error, the most telling first. */
const MESSAGE_FIELDS = [
  'message',
  'error',
  'errors',
  'content',
  'text',
  'detail',
  'reason',
  'code',
];

/**
 * Whether a tool's result reports an error: MCP's `isError`, an object whose `error` is set or
 * whose `ok` or `success` is false, the same as JSON text, or text that begins with "Error".
 */
export function isErrorValue(output: unknown): boolean {
  return reportsError(output, MAX_DEPTH);
}

/** The words of a failed call's output, without any data that came with them. */
export function errorTextOf(output: unknown, depth = 2 * MAX_DEPTH): string | undefined {
  if (depth === 0) return undefined;
  if (typeof output === 'string') {
    const parsed = parseJson(output);
    return parsed === undefined ? output.trim() || undefined : errorTextOf(parsed, depth - 1);
  }
  if (Array.isArray(output)) return errorTextOf(output[0], depth - 1);
  if (typeof output !== 'object' || output === null) return undefined;

  for (const field of MESSAGE_FIELDS) {
    const text = errorTextOf((output as Record<string, unknown>)[field], depth - 1);
    if (text !== undefined) return text;
  }
  return undefined;
}

function reportsError(value: unknown, depth: number): boolean {
  if (depth === 0) return false;
  if (typeof value === 'string') {
    return /^\s*error\b/i.test(value) || reportsError(parseJson(value), depth - 1);
  }
  if (Array.isArray(value)) return reportsError(firstText(value), depth - 1);
  if (value instanceof Error) return true;

  const { isError, error, ok, success, content } = Object(value) as Record<string, unknown>;
  if (isError === true || isSet(error) || ok === false || success === false) return true;
  return Array.isArray(content) && reportsError(content, depth - 1);
}

/** APIs say "no error" with null, false, 0, an empty text or an empty list. */
function isSet(error: unknown): boolean {
  return Array.isArray(error) ? error.length > 0 : Boolean(error);
}

/** MCP and LangChain give a result as a list of content parts. Any other list is data. */
function firstText([part]: unknown[]): unknown {
  const { type, text } = Object(part) as Record<string, unknown>;
  return type === 'text' ? text : undefined;
}

function parseJson(text: string): unknown {
  if (!/^\s*["[{]/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
