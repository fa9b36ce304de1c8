import { LONGEST_PATH } from '../../model/argument-source.js';
import { isJsonObject, parseJson } from '../../model/json.js';
import { LONGEST_VALUE } from './tokens.js';

/** How much of a result is read. */
const MOST_ELEMENTS = 16;
const MOST_NODES = 600;
const MOST_KEYS = 64;
const MOST_DEPTH = 8;
const LONGEST_JSON = 500_000;

/** A key such as an id or an address, which makes its object a map of entries. */
const VALUE_AS_KEY = /\d.*\d|^\d|@/;

/**
 * The short texts and whole numbers in a result, by path. The values of one element of a list have
 * the same index in each column, so a column has holes where an element lacks the path.
 */
export function columnsOf(output: unknown): Map<string, string[]> {
  const columns = new Map<string, string[]>();
  const lengths = new Map<string, number>();
  // Breadth first, so that one large member cannot hide the ids beside it.
  const pending = [{ value: dataOf(output), path: '', index: 0, depth: 0 }];

  for (const { value, path, index, depth } of pending) {
    const add = (member: unknown, memberPath: string, memberIndex: number) => {
      if (pending.length >= MOST_NODES || memberPath.length > LONGEST_PATH) return;
      pending.push({ value: member, path: memberPath, index: memberIndex, depth: depth + 1 });
    };
    const addElement = (element: unknown, key?: string) => {
      const next = lengths.get(path) ?? 0;
      if (next >= MOST_ELEMENTS) return;
      lengths.set(path, next + 1);
      add(element, `${path}[]`, next);
      if (key !== undefined) add(key, `${path}[]~`, next);
    };

    if (isArgumentLike(value)) {
      if (!columns.has(path)) columns.set(path, []);
      columns.get(path)![index] = String(value);
    } else if (depth < MOST_DEPTH && Array.isArray(value)) {
      for (const element of value.slice(0, MOST_ELEMENTS)) addElement(element);
    } else if (depth < MOST_DEPTH && isJsonObject(value)) {
      for (const key of Object.keys(value).slice(0, MOST_KEYS)) {
        if (VALUE_AS_KEY.test(key.slice(0, LONGEST_PATH))) addElement(value[key], key);
        else add(value[key], path ? `${path}.${key}` : key, index);
      }
    }
  }
  return columns;
}

/** The list whose elements a path leads into, or '' if there is none. */
export function listOf(path: string): string {
  const end = path.lastIndexOf('[]');
  return end === -1 ? '' : path.slice(0, end + 2);
}

/** A result is the same whether it comes as data, as JSON text, or as a text part that holds it. */
export function dataOf(output: unknown): unknown {
  if (typeof output === 'string') {
    if (output.length > LONGEST_JSON) return undefined;
    return /^\s*["[{]/.test(output) ? (parseJson(output) ?? output) : output;
  }
  const parts: unknown = isJsonObject(output) ? output.content : output;
  const part: unknown = Array.isArray(parts) && parts.length === 1 ? parts[0] : undefined;
  return isJsonObject(part) && part.type === 'text' && typeof part.text === 'string'
    ? dataOf(part.text)
    : output;
}

function isArgumentLike(value: unknown): value is string | number {
  if (typeof value !== 'string') return Number.isSafeInteger(value);
  return value.length > 0 && value.length <= LONGEST_VALUE && !value.includes('\n');
}
