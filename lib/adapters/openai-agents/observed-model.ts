import { Usage } from '@openai/agents';
import type { AgentOutputItem, Model, ModelRequest, ModelResponse } from '@openai/agents';
import type { StreamEvent } from '@openai/agents';

type Tokens = Pick<ModelResponse['usage'], 'inputTokens' | 'outputTokens'>;

export interface Exchange {
  /** What to send in place of the SDK's request. */
  request: ModelRequest;
  /** Runs before the SDK gets the response. */
  onResponse(response: { output: AgentOutputItem[]; usage: Tokens }): Promise<void>;
}

export interface ModelObserver {
  /** Gives the items to respond with, if the model is not to be called. */
  exchange(request: ModelRequest, modelName?: string): Promise<Exchange | AgentOutputItem[]>;
  keepAlive(): void;
}

export function observedModel(model: Model, observer: ModelObserver, name?: string): Model {
  return {
    supportsPromptModelSelection: model.supportsPromptModelSelection,
    getRetryAdvice: model.getRetryAdvice?.bind(model),
    async getResponse(request) {
      const exchange = await observer.exchange(request, name);
      if (Array.isArray(exchange)) return { output: exchange, usage: new Usage() };
      const response = await model.getResponse(exchange.request);
      await exchange.onResponse(response);
      return response;
    },
    async *getStreamedResponse(request) {
      const exchange = await observer.exchange(request, name);
      if (Array.isArray(exchange)) return yield* streamOf(exchange);
      for await (const event of model.getStreamedResponse(exchange.request)) {
        observer.keepAlive();
        if (event.type === 'response_done') await exchange.onResponse(event.response);
        yield event;
      }
    },
  };
}

function streamOf(output: AgentOutputItem[]): StreamEvent[] {
  const usage = { requests: 0, inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  const response = { id: '', usage, output };
  return [{ type: 'response_started' }, { type: 'response_done', response } as StreamEvent];
}
