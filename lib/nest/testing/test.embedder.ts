import { createHash } from 'node:crypto';
import type { Embedder } from '../../memory/ports.js';

export const TEST_DIMENSIONS = 256;

/** Needs no model and never varies: two texts are as similar as the words that they share. */
export function testEmbedder(dimensions = TEST_DIMENSIONS): Embedder {
  function embedText(text: string): Float32Array {
    const vector = new Float32Array(dimensions);
    for (const word of new Set(text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [text])) {
      const bytes = createHash('shake128', { outputLength: dimensions }).update(word).digest();
      bytes.forEach((byte, index) => (vector[index]! += byte - 127.5));
    }
    return vector;
  }
  return { model: 'mnemosyne-test-words', embed: (texts) => Promise.resolve(texts.map(embedText)) };
}
