import { newPrefetchId } from '../../transcript/prefetched-calls.js';
import type { ToolCall } from '../../transcript/transcript.js';
import { thoughtSignatureFor } from '../rules/own-calls.js';
import type { ResponsePart, SpecModel } from './model-spec.types.js';

const ENDING = {
  finishReason: { unified: 'tool-calls', raw: undefined },
  usage: {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  },
};

/** Stands in for `target` for one step and responds with the calls, which the framework then runs. */
export function prefetchModel(calls: ToolCall[], target: { modelId: string }): SpecModel {
  const thoughtSignature = thoughtSignatureFor(target.modelId);
  const content = calls.map(({ tool, input }) => ({
    type: 'tool-call',
    toolCallId: newPrefetchId(),
    toolName: tool,
    input: JSON.stringify(input),
    ...(thoughtSignature && { providerMetadata: { google: { thoughtSignature } } }),
  }));
  const chunks = [
    { type: 'stream-start', warnings: [] },
    ...content,
    { type: 'finish', ...ENDING },
  ];
  const start = (controller: ReadableStreamDefaultController<ResponsePart>) => {
    for (const chunk of chunks) controller.enqueue(chunk);
    controller.close();
  };
  return {
    specificationVersion: 'v3',
    provider: 'mnemosyne',
    modelId: 'prefetch',
    // It reads no prompt, so no file has to be downloaded for it.
    supportedUrls: { '*/*': [/^/] },
    doGenerate: () => Promise.resolve({ content, ...ENDING, warnings: [] }),
    doStream: () => Promise.resolve({ stream: new ReadableStream({ start }) }),
  };
}
