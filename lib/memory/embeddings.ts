import { EMBEDDER_BATCH_SIZE, embeddedPart } from '../model/embedder-input.js';
import { toUnitVector } from '../model/embedding.js';
import { misconfigured, MnemosyneException } from '../model/result.js';
import { SimilarityScale, UNRELATED_QUESTIONS } from '../recall/calibration.js';
import type { KnownVectors } from '../store/call-options.js';
import { waitFor } from '../store/deadline.js';
import type { PortCaller } from './port-caller.js';
import type { Embedder } from './ports.js';

/** The host's embedder, with its input bounded, its answers checked and its scale measured. */
export class Embeddings {
  private scale: SimilarityScale | undefined;
  private measuring: Promise<SimilarityScale> | undefined;

  constructor(
    private readonly embedder: Embedder | undefined,
    private readonly dimensions: number,
    private readonly caller: PortCaller,
    unrelatedSimilarity: number | undefined,
  ) {
    if (unrelatedSimilarity !== undefined) this.scale = new SimilarityScale(unrelatedSimilarity);
  }

  get available(): boolean {
    return this.embedder !== undefined;
  }

  requireEmbedder(): Embedder {
    if (this.embedder) return this.embedder;
    throw misconfigured('no embedder: set the embedder option');
  }

  /** Takes any number of texts of any length. Each batch has the embedder's whole time-out. */
  async embed(
    texts: string[],
    signal?: AbortSignal,
    batchSize = EMBEDDER_BATCH_SIZE,
  ): Promise<Float32Array[]> {
    const vectors: Float32Array[] = [];
    for (let start = 0; start < texts.length; start += batchSize) {
      vectors.push(...(await this.embedBatch(texts.slice(start, start + batchSize), signal)));
    }
    return vectors;
  }

  /** Embeds those of the texts that `known` lacks, and adds them to it. */
  async addMissing(texts: string[], known: KnownVectors, signal?: AbortSignal): Promise<void> {
    const missing = [...new Set(texts)].filter((text) => !known.has(text));
    const vectors = await this.embed(missing, signal);
    missing.forEach((text, index) => known.set(text, vectors[index]!));
  }

  /** Takes the vector from `known` if it is there, and otherwise adds it. */
  async embedWithScale(question: string, signal?: AbortSignal, known?: KnownVectors) {
    const [embedding, scale] = await Promise.all([
      known?.get(question) ?? this.embed([question], signal).then(([vector]) => vector!),
      this.scale ?? this.measureScale(signal),
    ]);
    known?.set(question, embedding);
    return { embedding, scale };
  }

  private embedBatch(texts: string[], signal: AbortSignal | undefined): Promise<Float32Array[]> {
    const embedder = this.requireEmbedder();
    const parts = texts.map((text) => embeddedPart(text, embedder.maxCharacters));
    return this.caller.require('embedder', signal, async (options) => {
      const vectors = await embedder.embed(parts, options);
      if (!Array.isArray(vectors) || vectors.length !== texts.length) {
        throw new MnemosyneException('Validation', `it must give ${texts.length} vector(s)`);
      }
      const length = vectors[0]?.length;
      if (length && length !== this.dimensions) {
        throw misconfigured(
          `by the dimensions option a vector must have ${this.dimensions} values, but has ${length}`,
        );
      }
      return Array.from(vectors, (vector) => toUnitVector(vector, this.dimensions));
    });
  }

  /** Once per process. Concurrent callers share the attempt, so no one's signal may end it. */
  private measureScale(signal: AbortSignal | undefined): Promise<SimilarityScale> {
    this.measuring ??= this.embed(UNRELATED_QUESTIONS)
      .then((vectors) => (this.scale = SimilarityScale.measure(vectors)))
      .finally(() => (this.measuring = undefined));
    return waitFor(this.measuring, { signal, timeoutMs: Infinity }, 'scale');
  }
}
