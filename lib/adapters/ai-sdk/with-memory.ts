import { generateText, streamText } from 'ai';
import type { Agent, ToolLoopAgent, ToolSet } from 'ai';
import { requireRun } from '../../agent/index.js';
import type { AgentRun } from '../../agent/index.js';
import { afterPrepareCall } from './agent-settings.js';
import { ObservedCall } from './observed-call.js';
import type { Settings } from './settings.js';

/** The type parameters of `Agent` differ between `ai` 6 and 7, but its members do not. */
type AgentMember = 'version' | 'id' | 'tools' | 'generate' | 'stream';

/** The SDK's entry points, with their own types. Call one of them, once. */
export interface WithMemory {
  generateText: typeof generateText;
  streamText: typeof streamText;
  /** Takes a `ToolLoopAgent`. */
  agent<Members extends Record<AgentMember, unknown>>(agent: Members): Pick<Members, AgentMember>;
}

/**
 * Makes a whole tool loop recall once before it starts, and be captured once when it ends.
 *
 * - A prefetch is among `steps`, with the model `prefetch` of the provider `mnemosyne`. `stopWhen`
 *   and `prepareStep` do not count it. It skips tools that need approval, are inactive, have no
 *   `execute` or, in `ai` 7, are deferred or have `toolCallers`.
 * - A held call does not meet `hasToolCall`, but its step counts towards `stepCountIs`.
 * - In `ai` 7, the SDK cannot see a step limit through memory's `stopWhen`, so it waits for its
 *   experimental async tools at each step.
 */
export function withMemory(run: AgentRun): WithMemory {
  requireRun(run);
  return {
    generateText: async (settings: Settings) => {
      const call = new ObservedCall(run);
      type Options = Parameters<typeof generateText<ToolSet>>[0];
      return call.generate(() => generateText(call.begin(settings) as Options));
    },
    streamText: (settings: Settings) => {
      const call = new ObservedCall(run);
      try {
        const result: ReturnType<typeof streamText<ToolSet>> = streamText({
          ...call.begin(settings),
          experimental_transform: call.watch(settings.experimental_transform, () => result),
        });
        return result;
      } catch (error) {
        call.fail(error);
        throw error;
      }
    },
    agent: (agent: ToolLoopAgent) => observeAgent(agent, run),
  } as WithMemory;
}

function observeAgent(agent: ToolLoopAgent, run: AgentRun): Agent {
  function observe(signal: AbortSignal | undefined) {
    const observed = afterPrepareCall(agent, (settings) => call.begin(settings, signal));
    const call = new ObservedCall(run);
    return { call, observed };
  }

  return {
    version: agent.version,
    id: agent.id,
    tools: agent.tools,
    async generate(options) {
      const { call, observed } = observe(options.abortSignal);
      return call.generate(() => observed.generate(options));
    },
    async stream(options) {
      const { call, observed } = observe(options.abortSignal);
      const result: ReturnType<ToolLoopAgent['stream']> = observed.stream({
        ...options,
        experimental_transform: call.watch(options.experimental_transform, () => result),
      });
      return result.catch((error: unknown) => {
        call.fail(error);
        throw error;
      });
    },
  };
}
