import type { EmbeddingsInterface } from '@langchain/core/embeddings';
import type { Embedder } from '../../index.js';

/**
 * LangChain `Embeddings`, for the `embedder` option. Give `model` if they have no `model` field.
 * Questions are compared with questions, so all of them are embedded alike, as documents.
 */
export function langChainEmbedder(
  embeddings: EmbeddingsInterface & { model?: unknown },
  { model = embeddings.model as string, maxCharacters }: Partial<Omit<Embedder, 'embed'>> = {},
): Embedder {
  if (typeof model !== 'string') {
    throw new TypeError(
      'These embeddings name no model: use langChainEmbedder(embeddings, { model })',
    );
  }
  return { model, maxCharacters, embed: (texts) => embeddings.embedDocuments(texts) };
}
