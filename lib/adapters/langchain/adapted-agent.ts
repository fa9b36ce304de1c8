import type { RunnableConfig } from '@langchain/core/runnables';
import { createMiddleware } from 'langchain';
import type { AgentMiddleware } from 'langchain';
import { latestResponse, withoutHeldCalls } from './held-calls.js';
import { isApprovals, isCallLimit, MEMORY_MIDDLEWARE, withAfterModel } from './middleware.js';
import { isPrefetch } from './prefetch.js';
import { StepBudget } from './step-budget.js';
import { toolCallWrapper } from './tool-calls.js';

export interface AdaptableAgent {
  options?: { tools?: unknown[]; middleware?: readonly AgentMiddleware[] };
  checkpointer?: unknown;
  store?: unknown;
  withConfig?(config: RunnableConfig): this;
}

const adaptedAgents = new WeakMap<AdaptableAgent, AdaptableAgent>();

/**
 * A twin of the agent, with the same nodes, in which rules work. One middleware cannot do that: a
 * hold has to come before all others, a prefetch after them, and neither may look like an ordinary
 * call to approvals and limits. Gives `undefined` for a graph that `createAgent` did not make.
 */
export function adapted<Agent extends AdaptableAgent>(agent: Agent): Agent | undefined {
  const { options, checkpointer, store } = agent;
  if (!options?.middleware?.some(isMemory) || !agent.withConfig) return undefined;
  if (!adaptedAgents.has(agent)) {
    // `withConfig` builds a new agent from `options`, and alone can pass on the default config.
    agent.options = { ...options, middleware: adaptedMiddleware(options.middleware) };
    try {
      adaptedAgents.set(agent, agent.withConfig({}));
    } finally {
      agent.options = options;
    }
  }
  return Object.assign(adaptedAgents.get(agent) as Agent, { checkpointer, store });
}

const isMemory = ({ name }: AgentMiddleware) => name === MEMORY_MIDDLEWARE;

function adaptedMiddleware(middleware: readonly AgentMiddleware[]): AgentMiddleware[] {
  const outermost = createMiddleware({
    name: 'MnemosyneRules',
    wrapModelCall: (request, handler) => StepBudget.spend(request, handler),
    wrapToolCall: toolCallWrapper(!middleware.some(({ wrapToolCall }) => wrapToolCall)),
  });
  const others = middleware
    .filter((each) => !isMemory(each))
    .map((each) => (isApprovals(each) ? withoutHeldCalls(each) : each))
    .map((each) => (isCallLimit(each) ? withoutPrefetch(each) : each));
  return [outermost, ...others, ...middleware.filter(isMemory)];
}

function withoutPrefetch(limit: AgentMiddleware): AgentMiddleware {
  return withAfterModel(limit, (hook, state, runtime) =>
    isPrefetch(latestResponse(state.messages)) ? undefined : hook(state, runtime),
  );
}
