import { createHash, randomUUID } from 'node:crypto';
import { open, unlink } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MnemosyneException } from '../../model/result.js';
import { readJsonLines } from '../../postgres/transfer/read-lines.js';

const CHARACTERS_IN_MEMORY = 4_000_000;
const PARTITIONS = 32;
/** A group is in memory whole. */
const GROUP_CHARACTERS = 256 * 1024 * 1024;

export interface Keyed<T> {
  key: string;
  value: T;
}

/**
 * Gathers the values with equal keys, wherever they stand. What does not fit in memory is dealt to
 * temporary files by a hash of its key, and each file is then grouped in the same way.
 */
export async function* groupByKey<T>(
  rows: AsyncIterable<Keyed<T>>,
  depth = 0,
): AsyncGenerator<{ values: T[]; characters: number }> {
  const groups = new Map<string, string[]>();
  const files: FileHandle[] = [];
  let characters = 0;

  async function moveToFiles() {
    while (files.length < PARTITIONS) files.push(await openTemporaryFile());
    const partitions = files.map((): string[][] => []);
    for (const [key, lines] of groups) {
      const hash = createHash('sha256').update(`${depth} ${key}`).digest().readUInt8();
      partitions[hash % PARTITIONS]!.push(lines);
    }
    await Promise.all(files.map((file, at) => file.appendFile(partitions[at]!.flat().join(''))));
    groups.clear();
    characters = 0;
  }

  try {
    for await (const row of rows) {
      const line = `${JSON.stringify(row)}\n`;
      if (!groups.has(row.key)) groups.set(row.key, []);
      groups.get(row.key)!.push(line);
      characters += line.length;
      if (characters > CHARACTERS_IN_MEMORY && groups.size > 1) await moveToFiles();
      if (characters > GROUP_CHARACTERS) {
        const problem = `the spans of one conversation have over ${GROUP_CHARACTERS} characters`;
        throw new MnemosyneException('Validation', problem);
      }
    }
    if (files.length > 0) await moveToFiles();
    for (const file of files) yield* groupByKey(readRows<T>(file), depth + 1);
    for (const lines of groups.values()) {
      const values = lines.map((line) => (JSON.parse(line) as Keyed<T>).value);
      yield { values, characters: lines.reduce((sum, { length }) => sum + length, 0) };
    }
  } finally {
    await Promise.all(files.map((file) => file.close()));
  }
}

/** It will hold people's words. Without a name, it goes when the process ends, in whatever way. */
async function openTemporaryFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `mnemosyne-${randomUUID()}`);
  const file = await open(path, 'ax+', 0o600);
  await unlink(path);
  return file;
}

async function* readRows<T>(file: FileHandle): AsyncGenerator<Keyed<T>> {
  const source = file.createReadStream({ start: 0 });
  for await (const { record } of readJsonLines(source)) yield record as unknown as Keyed<T>;
}
