import { readFile } from 'node:fs/promises';
import type * as z from 'zod';

/** A fault in what the user gave, which is reported without a stack trace. */
export class InputError extends Error {}

export function readInput(path: string): Promise<Buffer> {
  return readFile(path).catch((error: Error) => {
    throw new InputError(`Cannot read ${path}: ${error.message}`);
  });
}

function toText(path: string, bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(`${path} is not UTF-8. Save it in that encoding.`);
  }
}

function toRow<Row>(line: string, schema: z.ZodType<Row>, place: string): Row {
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch (error) {
    throw new InputError(`${place}: expected one JSON object a line (${(error as Error).message})`);
  }
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const { path, message } = error.issues[0]!;
  throw new InputError([place, path.join('.'), message].filter(Boolean).join(': '));
}

export async function readJsonLines<Row>(path: string, schema: z.ZodType<Row>): Promise<Row[]> {
  const rows = toText(path, await readInput(path))
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() ? [toRow(line, schema, `${path}:${index + 1}`)] : []));
  if (rows.length === 0) throw new InputError(`${path} has no rows`);
  return rows;
}
