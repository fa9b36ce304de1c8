import { placeAdvice } from '../turn/advice-placement.js';
import type { Briefing } from '../turn/advice-placement.js';
import type { CallOptions, SpecModel } from './model-spec.types.js';
import { pinContent, pinStream } from './pins.js';
import { promptFormat } from './prompt-format.js';

/**
 * The model, with memory's text added to its request. Adding it to the step's messages would hand it
 * to the host's tools, and in `ai` 7 to every later step. `wrapLanguageModel` would not do: in `ai`
 * 6 it mislabels a model of the older specification.
 */
export function withAdvice(model: SpecModel, briefing: Briefing): SpecModel {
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
      return pin ? { ...result, content: pinContent(result.content, pin) } : result;
    },
    async doStream(options) {
      const { messages: prompt, pin } = place(options);
      const result = await model.doStream({ ...options, prompt });
      return pin ? { ...result, stream: result.stream.pipeThrough(pinStream(pin)) } : result;
    },
  };
}
