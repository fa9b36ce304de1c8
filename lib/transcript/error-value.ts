import { isJsonObject, parseJson } from '../model/json.js';

/** Text inside JSON inside content parts is as deep as tools go. */
const MAX_DEPTH = 4;

/** Where APIs put the words of an error, the most telling first. */
const MESSAGE_FIELDS = [
  'message',
  'error',
  'errors',
  'stderr',
  'content',
  'text',
  'detail',
  'reason',
  'code',
];

/** How frameworks and runtimes begin the text of an error that they caught. */
const ERROR_TEXT =
  /^\s*(?:error\b|An error occurred while (?:running the tool|parsing tool arguments)|MCP error -?\d+:|Traceback \(most recent call last\))/i;
/** An exception as text, such as `TypeError: …`. */
const EXCEPTION_TEXT = /^\s*(?:\w+\.)*[A-Z]\w*(?:Error|Exception): /;

const EXIT_CODE_FIELDS = ['exitCode', 'exit_code', 'returncode', 'return_code'];
const STATUS_FIELDS = ['status', 'statusCode', 'status_code'];
const ID_FIELD = /(?:^id|_id|Id|ID)$/;

/**
 * Whether a tool's result reports an error: by MCP's `isError`, a set `error`, a false `ok` or
 * `success`, an exit code, a status of "error" or of 400 to 599, or text that begins as errors do.
 * The same goes for JSON as text, and for content parts.
 */
export function isErrorValue(output: unknown): boolean {
  return reportsError(output, MAX_DEPTH);
}

/**
 * Whether a result is the record that `input` names, with no word of an error. If a look-up gives that,
 * as in `{ id: 'job-7', status: 'error' }`, it is the job that has failed.
 */
export function isNamedRecord(output: unknown, input: unknown): boolean {
  // With a single part, MCP's flag is outside the record.
  if ((Object(output) as { isError?: unknown }).isError) return false;
  const value = onlyPartOf(output);
  const record = typeof value === 'string' ? parseData(value) : value;
  if (!isJsonObject(record) || !isJsonObject(input)) return false;
  const { isError, is_error, error } = record;
  const isOfCall = isError || is_error || STATUS_FIELDS.some((name) => isHttpError(record[name]));
  if (isOfCall || isSet(error) || errorTextOf(record) !== undefined) return false;
  const isPassed = (id: unknown) =>
    (typeof id === 'string' || typeof id === 'number') &&
    Object.values(input).some((passed) => passed === id || passed === String(id));
  return Object.entries(record).some(([name, id]) => ID_FIELD.test(name) && isPassed(id));
}

/** Whether a result is `false` and nothing else: as data, as text or as the one content part. */
export function isBareFalse(output: unknown): boolean {
  const value = onlyPartOf(output);
  return value === false || (typeof value === 'string' && /^\s*"?false"?\s*$/i.test(value));
}

/** The words of a failed call's output, without any data that came with them. */
export function errorTextOf(output: unknown, depth = 2 * MAX_DEPTH): string | undefined {
  if (depth === 0) return undefined;
  if (typeof output === 'string') {
    const parsed = parseData(output);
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

function onlyPartOf(output: unknown): unknown {
  const { content = output } = Object(output) as { content?: unknown };
  return Array.isArray(content) && content.length === 1 ? firstText(content) : output;
}

function reportsError(value: unknown, depth: number): boolean {
  if (depth === 0) return false;
  if (typeof value === 'string') {
    const isErrorText = ERROR_TEXT.test(value) || EXCEPTION_TEXT.test(value);
    return isErrorText || reportsError(parseData(value), depth - 1);
  }
  if (Array.isArray(value)) return reportsError(firstText(value), depth - 1);
  if (value instanceof Error) return true;

  const fields = Object(value) as Record<string, unknown>;
  const { isError, is_error, error, ok, success, content } = fields;
  if ((isError ?? is_error) === true || isSet(error) || ok === false || success === false)
    return true;
  if (EXIT_CODE_FIELDS.some((name) => isFailingExitCode(fields[name]))) return true;
  if (STATUS_FIELDS.some((name) => isErrorStatus(fields[name]))) return true;
  if (fields.type === 'text') return reportsError(fields.text, depth - 1);
  return Array.isArray(content) && reportsError(content, depth - 1);
}

const isFailingExitCode = (code: unknown) => typeof code === 'number' && code !== 0;

/** Not "failed", which is more often the state of what was looked up, such as a payment. */
function isErrorStatus(status: unknown): boolean {
  return isHttpError(status) || (typeof status === 'string' && /^error$/i.test(status));
}

const isHttpError = (status: unknown) =>
  typeof status === 'number' && status >= 400 && status < 600;

/** APIs say "no error" with null, false, 0, an empty text or an empty list. */
function isSet(error: unknown): boolean {
  return Array.isArray(error) ? error.length > 0 : Boolean(error);
}

/** MCP and LangChain give a result as a list of content parts. Any other list is data. */
function firstText([part]: unknown[]): unknown {
  const { type, text } = Object(part) as Record<string, unknown>;
  return type === 'text' ? text : undefined;
}

function parseData(text: string): unknown {
  return /^\s*["[{]/.test(text) ? parseJson(text) : undefined;
}
