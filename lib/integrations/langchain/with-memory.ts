import { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import { CallbackManager } from '@langchain/core/callbacks/manager';
import { ensureConfig } from '@langchain/core/runnables';
import type { RunnableConfig } from '@langchain/core/runnables';
import { createMiddleware } from 'langchain';
import type { AgentMiddleware } from 'langchain';
import { MnemosyneException } from '../../model/result.js';
import type { AgentRun } from '../agent/agent.run.js';
import { requireRun } from '../agent/framework.js';
import { ObservedInvocation } from './observed-invocation.js';

/** LangChain keeps keys that start with two underscores out of traces and checkpoints. */
const INVOCATION = '__mnemosyne';

/**
 * Shows recalled procedures to an agent's model. It adds no node to the graph, so it uses up none
 * of the recursion limit, and it leaves the handling of tool errors as it was.
 */
export function memoryMiddleware(): AgentMiddleware {
  return createMiddleware({
    name: 'MnemosyneMiddleware',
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
type Agent = Record<
  Method,
  (input: unknown, config?: RunnableConfig, ...rest: unknown[]) => unknown
>;

export interface WithMemory {
  /** The methods of an agent that has `memoryMiddleware()`. Call one of them, once. */
  agent<Methods extends Record<Method, unknown>>(agent: Methods): Pick<Methods, Method>;
}

/** Makes a whole tool loop recall once before it starts, and be captured once when it ends. */
export function withMemory(run: AgentRun): WithMemory {
  requireRun(run);
  return { agent: (agent: Agent) => observeAgent(agent, run) } as WithMemory;
}

function observeAgent(agent: Agent, run: AgentRun): Agent {
  function observe(config: RunnableConfig = {}) {
    const invocation = new ObservedInvocation(run, config.signal);
    const configurable = { ...config.configurable, [INVOCATION]: invocation };
    return { invocation, observed: { ...config, configurable } };
  }

  /** A stream need not yield the final state, but a callback gets it. */
  function withCallback(config?: RunnableConfig): RunnableConfig {
    const { invocation, observed } = observe(config);
    const handler = BaseCallbackHandler.fromMethods({
      handleChainEnd: (state) => invocation.finish(state),
      handleChainError: (error) => invocation.fail(error),
    });
    handler.awaitHandlers = true;
    // As a local handler it hears of the agent's own end, and of nothing within.
    const callbacks = CallbackManager.configure(ensureConfig(config).callbacks, [handler]);
    return { ...observed, callbacks };
  }

  return {
    // No callback here: having any makes LangChain trace every node, which slows the whole graph.
    async invoke(input, config) {
      const { invocation, observed } = observe(config);
      try {
        const state = await agent.invoke(input, observed);
        invocation.finish(state as object);
        return state;
      } catch (error) {
        invocation.fail(error);
        throw error;
      }
    },
    stream: async (input, config) => await agent.stream(input, withCallback(config)),
    streamEvents: (input, config, ...rest) =>
      agent.streamEvents(input, withCallback(config), ...rest),
  };
}
