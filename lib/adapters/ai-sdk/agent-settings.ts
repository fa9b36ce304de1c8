import type { ToolLoopAgent } from 'ai';
import type { Settings } from './settings.js';

interface AgentSettings {
  prepareCall?: (call: Settings) => Settings | PromiseLike<Settings>;
}

/**
 * A view of the agent whose prepared calls pass through `change`. An agent's tools and stop
 * conditions are known only after its own `prepareCall`, and the SDK has no public way to add to
 * that. This is the one use of `settings`, which is private in `ai` 6 and read-only in 7;
 * test/agent/ai-sdk.test.ts fails if the SDK stops going by it.
 */
export function afterPrepareCall(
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
