import { generateText, streamText } from 'ai';
import type { Agent, Output, ToolLoopAgent, ToolSet } from 'ai';
import type { AgentRun } from '../agent/agent.run.js';
import { requireRun } from '../agent/framework.js';
import { ObservedCall } from './observed-call.js';
import type { Settings } from './observed-call.js';

/** The SDK's entry points, with their own types. Call one of them, once. */
export interface WithMemory {
  generateText: typeof generateText;
  streamText: typeof streamText;
  agent<Options, Tools extends ToolSet, Result extends Output.Output>(
    agent: ToolLoopAgent<Options, Tools, Result>,
  ): Agent<Options, Tools, Result>;
}

/** Makes a whole tool loop recall once before it starts, and be captured once when it ends. */
export function withMemory(run: AgentRun): WithMemory {
  requireRun(run);
  return {
    generateText: async (settings: Settings) => {
      const call = new ObservedCall(run);
      const observed = call.begin(settings) as Parameters<typeof generateText<ToolSet>>[0];
      return call.generate(() => generateText(observed));
    },
    streamText: (settings: Settings) => {
      const call = new ObservedCall(run);
      const experimental_transform = call.watch(settings.experimental_transform);
      return streamText({ ...call.beginStream(settings), experimental_transform });
    },
    agent: (agent: ToolLoopAgent) => observeAgent(agent, run),
  } as WithMemory;
}

function observeAgent(agent: ToolLoopAgent, run: AgentRun): Agent {
  return {
    version: agent.version,
    id: agent.id,
    tools: agent.tools,
    async generate(options) {
      const call = new ObservedCall(run);
      const observed = afterPrepareCall(agent, (settings) =>
        call.begin(settings, options.abortSignal),
      );
      return call.generate(() => observed.generate(options));
    },
    async stream(options) {
      const call = new ObservedCall(run);
      const observed = afterPrepareCall(agent, (settings) =>
        call.beginStream(settings, options.abortSignal),
      );
      const experimental_transform = call.watch(options.experimental_transform);
      return observed.stream({ ...options, experimental_transform }).catch((error: unknown) => {
        call.fail(error);
        throw error;
      });
    },
  };
}

interface AgentSettings {
  prepareCall?: (call: Settings) => Settings | PromiseLike<Settings>;
}

/**
 * A view of the agent for one call. An agent's tools and stop conditions are known only after its
 * own `prepareCall`, and the SDK has no public way to add to that.
 */
function afterPrepareCall(
  agent: ToolLoopAgent,
  change: (call: Settings) => Settings,
): ToolLoopAgent {
  const { settings } = agent as unknown as { settings?: AgentSettings };
  if (!settings) throw new TypeError('withMemory(run).agent() takes a ToolLoopAgent');
  const prepareCall = async (call: Settings) =>
    change((await settings.prepareCall?.(call)) ?? call);
  return Object.create(agent, {
    settings: { value: { ...settings, prepareCall } },
  }) as ToolLoopAgent;
}
