import type { Embedder } from '../../memory/ports.js';

/** So many vectors are kept to the end, and further ones only for their batch. */
const KEPT_VECTORS = 10_000;

/** A backtest needs a request's vector to learn it, and again to replay it. This pays for it once. */
export function cachingEmbedder(embedder: Embedder): Embedder & { endBatch(): void } {
  const cache = new Map<string, Awaited<ReturnType<Embedder['embed']>>[number]>();
  return {
    model: embedder.model,
    maxCharacters: embedder.maxCharacters,
    async embed(texts, options) {
      const missing = texts.filter((text) => !cache.has(text));
      const vectors = missing.length > 0 ? await embedder.embed(missing, options) : [];
      // The caller refuses such an answer.
      if (vectors?.length !== missing.length) return vectors;
      missing.forEach((text, index) => cache.set(text, vectors[index]!));
      return texts.map((text) => cache.get(text)!);
    },
    endBatch() {
      for (const text of [...cache.keys()].slice(KEPT_VECTORS)) cache.delete(text);
    },
  };
}
