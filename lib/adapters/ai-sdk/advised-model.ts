import { gateway } from 'ai';
import type { LanguageModel, ProviderMetadata } from 'ai';
import { METADATA_KEY, placeAdvice } from '../../agent/index.js';
import type { Briefing, Pin } from '../../agent/index.js';
import { promptFormat } from './prompt-format.js';
import type { CallOptions, Model } from './prompt-format.js';

/**
 * The model, with memory's text added to its request. Adding it to the step's messages would hand it
 * to the host's tools, and in `ai` 7 to every later step. `wrapLanguageModel` would not do: in `ai`
 * 6 it mislabels a model of the older specification.
 */
export function advisedModel(chosen: LanguageModel, briefing: Briefing): LanguageModel {
  const model = resolve(chosen);
  const { specificationVersion, provider, modelId } = model;
  const place = (options: CallOptions) =>
    placeAdvice(options.prompt, briefing, promptFormat(options));
  return {
    specificationVersion,
    provider,
    modelId,
    supportedUrls: model.supportedUrls,
    async doGenerate(options) {
      const { messages: prompt, pin } = place(options);
      const result = await model.doGenerate({ ...options, prompt });
      return pin ? { ...result, content: result.content.map((part) => pinned(part, pin)) } : result;
    },
    async doStream(options) {
      const { messages: prompt, pin } = place(options);
      const result = await model.doStream({ ...options, prompt });
      if (!pin) return result;
      const stream: typeof result.stream = result.stream.pipeThrough(
        new TransformStream({ transform: (part, out) => out.enqueue(pinned(part, pin)) }),
      );
      return { ...result, stream };
    },
  } satisfies Model;
}

function resolve(model: LanguageModel): Model {
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;
  return (typeof model === 'string' ? provider.languageModel(model) : model) as Model;
}

/** The SDK keeps a part's `providerMetadata` in the messages, as its `providerOptions`. */
function pinned<Part extends { type: string }>(part: Part, pin: Pin): Part {
  const { type, providerMetadata } = part as { type: string; providerMetadata?: ProviderMetadata };
  if (!/^(?:reasoning|text|tool-call)/.test(type)) return part;
  // A streamed part keeps the metadata of the last chunk that has any.
  if (/-(?:delta|end)$/.test(type) && !providerMetadata) return part;
  return { ...part, providerMetadata: { ...providerMetadata, [METADATA_KEY]: pin } };
}
