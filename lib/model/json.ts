import { createHash } from 'node:crypto';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export interface JsonLimits {
  bytes: number;
  depth: number;
}

/**
 * Says why `value` would not survive storage as JSON, if it would not. It stops once it has
 * counted more bytes than the limit, so a huge input is refused quickly.
 */
export function findJsonProblem(value: unknown, limits: JsonLimits): string | undefined {
  const tooLarge = `must be at most ${limits.bytes} bytes as JSON`;
  let budget = limits.bytes;

  function visit(item: unknown, depth: number): string | undefined {
    budget -= typeof item === 'string' ? item.length + 2 : 1;
    if (budget < 0) return tooLarge;
    if (isJsonScalar(item)) return undefined;
    if (depth > limits.depth) return `must not be cyclic or nest over ${limits.depth} levels`;
    if (Array.isArray(item)) {
      for (const element of item) {
        const problem = visit(element, depth + 1);
        if (problem) return problem;
      }
      return undefined;
    }
    if (!isJsonObject(item)) return `must be plain JSON, but holds ${describe(item)}`;
    for (const key of Object.keys(item)) {
      if (item[key] === undefined) continue;
      budget -= key.length + 3;
      const problem = visit(item[key], depth + 1);
      if (problem) return problem;
    }
    return undefined;
  }

  const problem = visit(value, 1);
  if (problem) return problem;
  // Escapes and multi-byte characters make the walk's count a lower bound.
  return Buffer.byteLength(JSON.stringify(value)) > limits.bytes ? tooLarge : undefined;
}

function isJsonScalar(value: unknown): boolean {
  return (
    value === null ||
    typeof value === 'string' ||
    typeof value === 'boolean' ||
    Number.isFinite(value)
  );
}

/** True for object literals and DTO instances; false for a Date, Map, Buffer and the like. */
export function isJsonObject(value: unknown): value is JsonObject {
  return tagOf(value) === 'Object' && typeof (value as { toJSON?: unknown }).toJSON !== 'function';
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

function describe(value: unknown): string {
  if (typeof value === 'number') return 'a number that is not finite';
  const tag = tagOf(value);
  return tag === 'Object' ? 'an object with toJSON()' : `a value of type ${tag}`;
}

/** Gives `undefined` for text that is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

/** JSON with sorted keys. Stored digests depend on this exact form. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isJsonObject(value)) return JSON.stringify(value ?? null);
  const members = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(',')}}`;
}

/** SHA-256 of the canonical JSON, in hex. */
export function digestOf(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('hex');
}

/** The first half of the digest, in the form of a UUID. */
export function uuidOf(value: unknown): string {
  return digestOf(value).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}
