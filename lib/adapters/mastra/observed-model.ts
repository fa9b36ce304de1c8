import type { SpecModel } from '../../agent/index.js';

/** Mastra calls its models by the AI SDK's specification. */
export type ModelRequest = Parameters<SpecModel['doStream']>[0] & {
  toolChoice?: { type: string };
  providerOptions?: Record<string, unknown>;
};

type Response = Awaited<ReturnType<SpecModel['doStream']>>;

export interface Chunk {
  type: string;
  finishReason?: string | { unified: string; raw?: string };
  usage?: Record<'inputTokens' | 'outputTokens', number | { total?: number } | undefined>;
}

export interface ModelObserver {
  /** Gives the model that is to answer the request. */
  choose(request: ModelRequest, model: SpecModel): Promise<SpecModel>;
  onChunk(chunk: Chunk): void;
}

/**
 * A proxy, because Mastra goes by a model's class. It reads a stream even from `doGenerate`, so both
 * methods are treated as `doStream`.
 */
export function observedModel<Model extends object>(model: Model, observer: ModelObserver): Model {
  const observe = (doStream: SpecModel['doStream']) => async (request: ModelRequest) => {
    const chosen = await observer.choose(request, { ...(model as SpecModel), doStream });
    const response = await chosen.doStream(request);
    const watcher: Parameters<Response['stream']['pipeThrough']>[0] = new TransformStream({
      transform(chunk: Chunk, controller) {
        observer.onChunk(chunk);
        controller.enqueue(chunk);
      },
    });
    return { ...response, stream: response.stream.pipeThrough(watcher) };
  };
  return new Proxy(model, {
    get(target, key) {
      const member: unknown = Reflect.get(target, key);
      if (typeof member !== 'function' || key === 'constructor') return member;
      const bound = member.bind(target) as SpecModel['doStream'];
      return key === 'doGenerate' || key === 'doStream' ? observe(bound) : bound;
    },
  });
}

// Version 2 of the specification has plain values where later ones have objects.

export function saysWhyItEnds({ finishReason: reason = 'unknown' }: Chunk): boolean {
  if (typeof reason === 'string') return reason !== 'unknown';
  return reason.unified === 'other' ? Boolean(reason.raw) : reason.unified !== 'interrupted';
}

export function tokensIn({ usage }: Chunk): (number | undefined)[] {
  const counts = [usage?.inputTokens, usage?.outputTokens];
  return counts.map((count) => (typeof count === 'object' ? count.total : count));
}
