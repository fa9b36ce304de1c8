import { isJsonObject, parseJson } from '../../model/json.js';
import { MnemosyneException } from '../../model/result.js';

/** Above the largest record: an execution with three payloads at their limit. */
export const LINE_CHARACTERS = 16 * 1024 * 1024;

export interface Line {
  number: number;
  characters: number;
  record: Record<string, unknown>;
}

export function badLine(number: number, problem: string): MnemosyneException {
  return new MnemosyneException('Validation', `line ${number}: ${problem}`);
}

export function onLine<T>(number: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof MnemosyneException ? badLine(number, error.message) : error;
  }
}

export function parseLine({ number, text }: { number: number; text: string }): Line {
  const record = parseJson(text);
  if (isJsonObject(record)) return { number, characters: text.length, record };
  throw badLine(
    number,
    'is not a JSON object; JSON Lines has one on each line, ended by LF or CRLF',
  );
}

export async function* readJsonLines(source: AsyncIterable<string | Uint8Array>) {
  for await (const line of readLines(source)) yield parseLine(line);
}

/** Not `readline`, which has no length limit and in newer Node breaks lines at U+2028. */
export async function* readLines(source: AsyncIterable<string | Uint8Array>) {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let number = 1;
  let pending = '';

  function decode(chunk: string | Uint8Array): string {
    try {
      return typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
    } catch {
      throw badLine(number, 'from here on, the source is not UTF-8 text');
    }
  }

  for await (const chunk of source) {
    for (const [index, piece] of decode(chunk).split('\n').entries()) {
      if (index > 0) {
        if (pending.trim()) yield { number, text: pending.trim() };
        pending = '';
        number++;
      }
      pending += piece;
      if (pending.length > LINE_CHARACTERS) {
        throw badLine(number, `is longer than ${LINE_CHARACTERS} characters`);
      }
    }
  }
  if (pending.trim()) yield { number, text: pending.trim() };
}
