import { createHash } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { embeddedPart } from '../../lib/model/embedder-input.js';
import { DIMENSIONS } from './timed-embedder.js';

const HASH_BYTES = 32;
const RECORD_BYTES = HASH_BYTES + 2 * DIMENSIONS;
const SCALE = 32_767;

const hashOf = (text: string) => createHash('sha256').update(text).digest();

/**
 * all-MiniLM-L6-v2 on the start of each text. It is slow, so `minilm.bin` in the folder keeps a
 * record for each text: its SHA-256, and its vector as little-endian 16-bit integers.
 */
export function cachedMiniLm(folder: string) {
  mkdirSync(folder, { recursive: true });
  const file = join(folder, 'minilm.bin');
  const bytes = readFileSync(file, { flag: 'a+' });
  const records = new Map<string, Buffer>();
  const keep = (record: Buffer) => records.set(record.toString('hex', 0, HASH_BYTES), record);
  for (let end = RECORD_BYTES; end <= bytes.length; end += RECORD_BYTES) {
    keep(bytes.subarray(end - RECORD_BYTES, end));
  }
  const recordOf = (text: string) => records.get(hashOf(text).toString('hex'));

  async function add(texts: string[]): Promise<void> {
    const { default: model } = await import('../../eval/input/minilm.js');
    for (const [index, vector] of (await model.embed(texts)).entries()) {
      const record = Buffer.concat([hashOf(texts[index]!)], RECORD_BYTES);
      vector.forEach((value, i) =>
        record.writeInt16LE(Math.round(SCALE * value), HASH_BYTES + 2 * i),
      );
      appendFileSync(file, record);
      keep(record);
    }
  }

  return async (texts: string[]): Promise<number[][]> => {
    const parts = texts.map((text) => embeddedPart(text));
    const missing = [...new Set(parts)].filter((part) => !recordOf(part));
    if (missing.length > 0) await add(missing);
    return parts
      .map((part) => recordOf(part)!)
      .map((record) =>
        Array.from(
          { length: DIMENSIONS },
          (_, i) => record.readInt16LE(HASH_BYTES + 2 * i) / SCALE,
        ),
      );
  };
}
