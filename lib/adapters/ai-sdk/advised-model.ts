import { gateway } from 'ai';
import type { LanguageModel, ProviderMetadata } from 'ai';
import { METADATA_KEY, placeAdvice } from '../../agent/turn/advice-placement.js';
import type { Briefing, MessageFormat, Placement } from '../../agent/turn/advice-placement.js';

/** What is used here is the same in every version of the specification. */
type Model = Extract<LanguageModel, { specificationVersion: 'v3' }>;
type Message = Parameters<Model['doGenerate']>[0]['prompt'][number];
type Pin = NonNullable<Placement<Message>['pin']>;

const FORMAT: MessageFormat<Message> = {
  roleOf: ({ role }) => role,
  metadataOf: ({ content }) =>
    typeof content === 'string'
      ? undefined
      : content.map(({ providerOptions }) => providerOptions?.[METADATA_KEY]).find(Boolean),
  userMessage: (text) => ({ role: 'user', content: [{ type: 'text', text }] }),
  withoutReasoning(message) {
    if (message.role !== 'assistant') return [message];
    const content = message.content.filter(({ type }) => type !== 'reasoning');
    return content.length > 0 ? [{ ...message, content }] : [];
  },
};

/**
 * The model, with memory's text added to its request. Adding it to the step's messages would hand it
 * to the host's tools, and in `ai` 7 to every later step. `wrapLanguageModel` would not do: in `ai`
 * 6 it mislabels a model of the older specification.
 */
export function advisedModel(chosen: LanguageModel, briefing: Briefing): LanguageModel {
  const model = resolve(chosen);
  const { specificationVersion, provider, modelId } = model;
  const place = (prompt: Message[]) =>
    placeAdvice(prompt, briefing, `${provider} ${modelId}`, FORMAT);
  return {
    specificationVersion,
    provider,
    modelId,
    supportedUrls: model.supportedUrls,
    async doGenerate(options) {
      const { messages: prompt, pin } = place(options.prompt);
      const result = await model.doGenerate({ ...options, prompt });
      return pin ? { ...result, content: result.content.map((part) => pinned(part, pin)) } : result;
    },
    async doStream(options) {
      const { messages: prompt, pin } = place(options.prompt);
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
function pinned<Part extends { type: string }>(part: Part, { metadata, always }: Pin): Part {
  const { type, providerMetadata } = part as { type: string; providerMetadata?: ProviderMetadata };
  if (!/^(?:reasoning|text|tool-call)/.test(type)) return part;
  // A streamed part keeps the metadata of the last chunk that has any.
  if (/-(?:delta|end)$/.test(type) && !providerMetadata) return part;
  // Gemini's reasoning may come only as a signature on another part.
  const isSigned = Object.values(providerMetadata ?? {}).some((entry) => entry?.thoughtSignature);
  if (!always && !isSigned && !type.startsWith('reasoning')) return part;
  return { ...part, providerMetadata: { ...providerMetadata, [METADATA_KEY]: metadata } };
}
