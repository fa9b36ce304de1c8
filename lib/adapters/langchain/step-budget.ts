import type { AIMessage } from '@langchain/core/messages';
import type { AgentMiddleware, ModelRequest } from 'langchain';
import type { ModelHandler } from './advised-call.js';
import { isPrefetch } from './prefetch.js';

/** Its key in `configurable`. */
export const BUDGET = '__mnemosyne_budget';

const MOST_PREFETCH_ROUNDS = 8;

/**
 * Keeps prefetch from using up an invocation's `recursionLimit`. LangGraph fixes the limit at the
 * start, so it gets a higher one, and the model gets no more calls than the host's would allow.
 */
export class StepBudget {
  readonly recursionLimit: number;

  private modelCalls: number;
  private prefetchRounds = MOST_PREFETCH_ROUNDS;

  constructor(
    middleware: readonly AgentMiddleware[],
    private readonly limit: number,
  ) {
    const nodes = (hook: keyof AgentMiddleware) => middleware.filter((each) => each[hook]).length;
    const untilModel = nodes('beforeModel') + 1;
    const round = untilModel + nodes('afterModel') + 1;
    this.modelCalls = Math.floor((limit - nodes('beforeAgent') - untilModel) / round) + 1;
    this.recursionLimit = limit + MOST_PREFETCH_ROUNDS * round;
  }

  static async spend<Request extends ModelRequest>(
    request: Request,
    handler: ModelHandler<Request>,
  ): Promise<AIMessage> {
    const budget = request.runtime.configurable?.[BUDGET];
    if (!(budget instanceof StepBudget)) return handler(request);
    if (budget.modelCalls <= 0) {
      const error = new Error(`Recursion limit of ${budget.limit} reached`);
      throw Object.assign(error, { name: 'GraphRecursionError' });
    }
    const response = await handler(request);
    budget[isPrefetch(response) ? 'prefetchRounds' : 'modelCalls']--;
    return response;
  }

  get mayPrefetch(): boolean {
    return this.prefetchRounds > 0;
  }
}
