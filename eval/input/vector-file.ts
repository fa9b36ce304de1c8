import { readdir } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { InputError, readInput } from './json-lines.js';

/** `questions.MODEL.i16` beside `questions.jsonl`, if there is one. */
export async function findVectorFile(dataPath: string): Promise<string | undefined> {
  const { dir, name } = parse(dataPath);
  const found = (await readdir(dir || '.')).filter(
    (file) => file.endsWith('.i16') && parse(parse(file).name).name === name,
  );
  if (found.length > 1) throw new InputError(`Choose one with --vectors: ${found.join(', ')}`);
  return found[0] && join(dir, found[0]);
}

/** A vector for each row, as little-endian 16-bit integers at any scale. */
export async function readVectorFile(path: string, rows: number): Promise<Float32Array[]> {
  const bytes = await readInput(path);
  const dimensions = bytes.length / 2 / rows;
  if (!Number.isInteger(dimensions) || dimensions === 0) {
    throw new InputError(
      `${path} has ${bytes.length} bytes, which is not one vector for each of ${rows} rows`,
    );
  }
  return Array.from({ length: rows }, (_, row) =>
    new Float32Array(dimensions).map((_, index) =>
      bytes.readInt16LE(2 * (row * dimensions + index)),
    ),
  );
}
