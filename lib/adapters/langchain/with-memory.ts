import { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import { CallbackManager } from '@langchain/core/callbacks/manager';
import { ensureConfig } from '@langchain/core/runnables';
import type { RunnableConfig } from '@langchain/core/runnables';
import { createMiddleware } from 'langchain';
import type { AgentMiddleware } from 'langchain';
import { requireRun } from '../../agent/index.js';
import type { AgentRun } from '../../agent/index.js';
import { MnemosyneException } from '../../index.js';
import { adapted } from './adapted-agent.js';
import type { AdaptableAgent } from './adapted-agent.js';
import { MEMORY_MIDDLEWARE } from './middleware.js';
import { ObservedInvocation } from './observed-invocation.js';
import { BUDGET, StepBudget } from './step-budget.js';
import { Thread } from './thread.js';
import type { Checkpointed } from './thread.js';

/** LangChain keeps keys that start with two underscores out of traces and checkpoints. */
const INVOCATION = '__mnemosyne';

/**
 * Gives an agent's model memory's advice, and applies its rules. It adds no node to the graph, so it uses up none
 * of the recursion limit, and it leaves the handling of tool errors as it was.
 */
export function memoryMiddleware(): AgentMiddleware {
  return createMiddleware({
    name: MEMORY_MIDDLEWARE,
    wrapModelCall(request, handler) {
      const invocation = request.runtime.configurable?.[INVOCATION];
      if (invocation instanceof ObservedInvocation)
        return invocation.wrapModelCall(request, handler);
      const advice = 'call it through withMemory(agentMemory.run({ scope })).agent(agent)';
      throw new MnemosyneException('Validation', `scope: is required, so ${advice}`);
    },
  });
}

type Method = 'invoke' | 'stream' | 'streamEvents';
type Methods = Record<
  Method,
  (input: unknown, config?: RunnableConfig, ...rest: unknown[]) => unknown
>;

interface Agent extends Methods, Checkpointed, AdaptableAgent {
  graph: Checkpointed['graph'] & { config?: RunnableConfig };
}

export interface WithMemory {
  /** The methods of an agent that has `memoryMiddleware()`. Call one of them, once. */
  agent<Members extends Record<Method, unknown>>(agent: Members): Pick<Members, Method>;
}

/**
 * Makes a whole tool loop recall once before it starts, and be captured once when it ends.
 *
 * - `memoryMiddleware()` runs after your other middleware, wherever you list it.
 * - The middleware that limits calls does not count a prefetch, and any other sees it as a model's
 *   response. `recursionLimit` is raised for up to eight rounds of prefetch.
 * - A tool is not prefetched if it is `returnDirect` or headless, or if `humanInTheLoopMiddleware`
 *   would ask about the call.
 */
export function withMemory(run: AgentRun): WithMemory {
  requireRun(run);
  return { agent: (agent: Agent) => observeAgent(agent, run) } as unknown as WithMemory;
}

function observeAgent(original: Agent, run: AgentRun): Methods {
  const agent = adapted(original) ?? original;
  const hasRules = agent !== original;

  function observe(input: unknown, config: RunnableConfig = {}) {
    const { tools = [], middleware = [] } = agent.options ?? {};
    const thread = new Thread(agent, config);
    // A run is resumed with a `Command`, or with no input at all.
    const mayResume = !('messages' in Object(input));
    // Within another graph's node, the default is that graph's limit.
    const limit =
      config.recursionLimit ??
      agent.graph?.config?.recursionLimit ??
      ensureConfig().recursionLimit!;
    const budget = hasRules && run.mayPrefetch ? new StepBudget(middleware, limit) : undefined;
    const invocation = new ObservedInvocation(run, {
      hasRules,
      budget,
      middleware,
      signal: config.signal,
      tools: [...tools, ...middleware.flatMap((each) => each.tools ?? [])],
      resumed: mayResume ? thread.pausedMessages() : undefined,
    });
    const configurable = { ...config.configurable, [INVOCATION]: invocation, [BUDGET]: budget };
    const raised = budget && { recursionLimit: budget.recursionLimit };
    return { invocation, thread, observed: { ...config, ...raised, configurable } };
  }

  /** A stream need not yield the final state or the interrupts, but a callback and the thread do. */
  function observeStream(
    input: unknown,
    config: RunnableConfig | undefined,
    open: (config: RunnableConfig) => unknown,
  ) {
    const { invocation, thread, observed } = observe(input, config);
    const handler = BaseCallbackHandler.fromMethods({
      handleChainEnd: async (state) => invocation.finish(state, await thread.isPaused()),
      handleChainError: (error) => invocation.fail(error),
    });
    handler.awaitHandlers = true;
    // As a local handler it hears of the agent's own end, and of nothing within.
    const callbacks = CallbackManager.configure(ensureConfig(config).callbacks, [handler]);
    const modelHandler = BaseCallbackHandler.fromMethods({
      handleLLMEnd: (result) => invocation.finishReasons.noteGenerations(result),
    });
    modelHandler.awaitHandlers = true;
    callbacks?.addHandler(modelHandler, true);
    const stream = open({ ...observed, callbacks });
    Promise.resolve(stream).catch((error: unknown) => invocation.fail(error));
    return stream;
  }

  return {
    // No callback here: having any makes LangChain trace every node, which slows the whole graph.
    async invoke(input, config) {
      const { invocation, observed } = observe(input, config);
      try {
        const state = (await agent.invoke(input, observed)) as object;
        await invocation.finish(state, '__interrupt__' in state);
        return state;
      } catch (error) {
        invocation.fail(error);
        throw error;
      }
    },
    stream: async (input, config) =>
      await observeStream(input, config, (observed) => agent.stream(input, observed)),
    streamEvents: (input, config, ...rest) =>
      observeStream(input, config, (observed) => agent.streamEvents(input, observed, ...rest)),
  };
}
