import { embedMany } from 'ai';
import type { EmbeddingModel } from 'ai';
import type { Embedder } from '../../index.js';

type EmbedSettings = Omit<Parameters<typeof embedMany>[0], 'model' | 'values' | 'abortSignal'> &
  Pick<Embedder, 'maxCharacters'>;

/** An AI SDK embedding model, for the `embedder` option. */
export function aiSdkEmbedder(
  model: EmbeddingModel,
  { maxCharacters, ...settings }: EmbedSettings = {},
): Embedder {
  return {
    model: typeof model === 'string' ? model : model.modelId,
    maxCharacters,
    async embed(values, { signal }) {
      return (await embedMany({ ...settings, model, values, abortSignal: signal })).embeddings;
    },
  };
}
