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
      const advice = 'call the agent with withMemory(agentMemory.run({ scope }))';
      throw new MnemosyneException('Validation', `scope: is required, so ${advice}`);
    },
  });
}

/** The config for one `invoke` or `stream` of an agent that has `memoryMiddleware()`. */
export function withMemory(run: AgentRun): Pick<RunnableConfig, 'callbacks' | 'configurable'>;
export function withMemory<const Config extends RunnableConfig>(
  run: AgentRun,
  config: Config,
): Config;
export function withMemory(run: AgentRun, config: RunnableConfig = {}): RunnableConfig {
  requireRun(run);
  const invocation = new ObservedInvocation(run, config.signal);
  return {
    ...config,
    configurable: { ...config.configurable, [INVOCATION]: invocation },
    // As a local handler it hears of the agent's own start and end, and of nothing within.
    callbacks: CallbackManager.configure(ensureConfig(config).callbacks, [invocation]),
  };
}
