import * as z from 'zod';
import {
  EMBEDDER_BATCH_SIZE,
  EMBEDDER_SHAPE,
  embedderSchema,
} from '../../../model/embedder-input.js';
import type { Embedding } from '../../../model/embedding.js';
import { callback, integerIn } from '../../../model/fields.js';
import { RANGES } from '../../../model/limits.js';
import type { Payloads } from '../../shared/payloads.js';

export interface ReembedInput {
  /** The new model. */
  embedder: {
    model: string;
    maxCharacters?: number;
    embed(texts: string[], options: { signal: AbortSignal }): Promise<Embedding[]>;
  };
  dimensions: number;
  /** Texts to one call of the embedder. Default 10, which every common provider takes. */
  batchSize?: number;
  /** `false` writes the new vectors and leaves the switch to a later run. */
  switchOver?: boolean;
  /** How long one try at the switch waits for calls in progress, holding up others. Default 500. */
  lockTimeoutMs?: number;
  onProgress?: (progress: ReembedProgress) => unknown;
}

export interface ReembedProgress {
  phase: 'embedding' | 'switching' | 'cleaning';
  /** Cues embedded or, when cleaning, old vectors deleted. The total grows with new cues. */
  done: number;
  total: number;
}

export interface ReembedReport {
  /** Cues that this run embedded. */
  embedded: number;
  /** Vectors of other models that this run deleted. */
  deleted: number;
  /** Whether the database now serves the new model. */
  switched: boolean;
}

/** What re-embedding needs of the instance. */
export interface ReembedTools {
  payloads: Payloads;
  embedderTimeoutMs: number;
  /** Calls an embedder under the time-out, and checks its answer. */
  embeddingsOf(
    embedder: ReembedInput['embedder'],
    dimensions: number,
  ): {
    embed(
      texts: string[],
      signal: AbortSignal | undefined,
      batchSize: number,
    ): Promise<Float32Array[]>;
  };
}

export const reembedInput = z.strictObject({
  embedder: z.custom<ReembedInput['embedder']>(
    (value) => embedderSchema.safeParse(value).success,
    `must be ${EMBEDDER_SHAPE}`,
  ),
  dimensions: integerIn(RANGES.dimensions),
  batchSize: z.int().min(1).max(2_048).default(EMBEDDER_BATCH_SIZE),
  switchOver: z.boolean().default(true),
  lockTimeoutMs: z.int32().min(1).default(500),
  onProgress: callback<ReembedInput['onProgress']>().optional(),
});
