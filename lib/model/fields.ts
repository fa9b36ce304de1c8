import { isDate } from 'node:util/types';
import * as z from 'zod';
import { findJsonProblem, isJsonObject } from './json.js';
import type { Json, JsonLimits, JsonObject } from './json.js';
import { LIMITS } from './limits.js';
import type { Range } from './limits.js';
import { MnemosyneException } from './result.js';

/** Checks an input. The error names the field and never repeats its value. */
export function check<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const { path, message } = firstProblem(parsed.error);
  throw new MnemosyneException('Validation', `${z.core.toDotPath(path) || 'input'}: ${message}`);
}

/** For what the host's code gives, where a mistake is a bug and no `Validation` for a caller. */
export function checkSetup<T>(schema: z.ZodType<T>, input: unknown, heading: string): T {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  throw new TypeError(`${heading}:\n${z.prettifyError(error)}`);
}

export interface Problem {
  path: PropertyKey[];
  message: string;
}

/** An unknown key is quoted only if it looks like a misspelt field, and not like data. */
export function firstProblem({ issues }: z.ZodError): Problem {
  const issue = issues[0]!;
  if (issue.code !== 'unrecognized_keys') return issue;
  const key = issue.keys[0]!;
  const quoted = /^[a-z_]{1,40}$/i.test(key) ? `: "${key}"` : '';
  return { path: issue.path, message: `Unrecognized key${quoted}` };
}

function fitsIn(text: string, characters: number): boolean {
  if (text.length <= characters) return true;
  return text.length <= 2 * characters && [...text].length <= characters;
}

function isText(value: unknown, characters: number): value is string {
  return typeof value === 'string' && fitsIn(value, characters) && value.trim() !== '';
}

/** PostgreSQL's `text` holds neither NUL nor half a surrogate pair. */
export function toStorableText(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

/** Compared exactly, so it is refused where plain text would be repaired. */
export const identifier = z.custom<string>(
  (value) => isText(value, LIMITS.identifierCharacters) && toStorableText(value) === value,
  `must be a non-blank string of at most ${LIMITS.identifierCharacters} characters, ` +
    'without NUL or half a surrogate pair',
);

export function nonBlankText(characters: number): z.ZodType<string, string> {
  return z
    .custom<string>(
      (value) => isText(value, characters),
      `must be a non-blank string of at most ${characters} characters`,
    )
    .transform(toStorableText);
}

export const label = nonBlankText(LIMITS.identifierCharacters);
export const question = nonBlankText(LIMITS.textCharacters);

export const comment = z
  .custom<string>(
    (value) => typeof value === 'string' && fitsIn(value, LIMITS.textCharacters),
    `must be a string of at most ${LIMITS.textCharacters} characters`,
  )
  .transform(toStorableText);

export const id = z.guid('must be a UUID').toLowerCase();
export const date = z.custom<Date>(
  (value) => isDate(value) && value.getUTCFullYear() >= 1 && value.getUTCFullYear() <= 9999,
  'must be a valid Date',
);
export const callback = <T>() =>
  z.custom<T>((value) => typeof value === 'function', 'must be a function');

export const integerIn = ({ min, max }: Range) => z.int().min(min).max(max);
export const fraction = z.number().min(0).max(1);
export const pageSize = z.int().min(1).max(LIMITS.pageSize);

/** Refuses an oversized array before its elements are looked at. */
export function listOf<T>(element: z.ZodType<T>, most: number): z.ZodType<T[]> {
  return z
    .custom<unknown[]>(
      (value) => Array.isArray(value) && value.length <= most,
      `must be an array of at most ${most} items`,
    )
    .pipe(z.array(element));
}

/** Passes the value through untouched, so that keys such as `__proto__` survive. */
export function jsonWithin(limits: JsonLimits): z.ZodType<Json> {
  return z.custom<Json>().check(({ value, issues }) => {
    const message = value === undefined ? 'is required' : findJsonProblem(value, limits);
    if (message) issues.push({ code: 'custom', message, input: undefined });
  });
}

export const payload = jsonWithin({ bytes: LIMITS.payloadBytes, depth: LIMITS.payloadDepth });
export const jsonObject = z.custom<JsonObject>(isJsonObject, 'must be an object');
