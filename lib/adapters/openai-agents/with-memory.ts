import { Runner } from '@openai/agents';
import type { Agent } from '@openai/agents';
import { requireRun } from '../../agent/index.js';
import type { AgentRun } from '../../agent/index.js';
import { ObservedRun } from './observed-run.js';
import type { Input, Options } from './observed-run.js';

export interface WithMemory {
  /** The SDK's `run`, with or without `stream`. Call it once. */
  run: Runner['run'];
  /** The same for a runner of your own. */
  runner(runner: Runner): Pick<Runner, 'run'>;
}

/**
 * Makes a whole run, with its handoffs, recall once before it starts and be captured once.
 *
 * - The agent's `model`, `toolUseBehavior` and `getAllTools` become accessors, which outside such a
 *   run give what you set.
 * - `maxTurns` does not count a prefetch. A tool is not prefetched if it has a guardrail or a
 *   namespace, is deferred, or would need approval.
 * - A held call is rejected by the input guardrail `mnemosyne`. Neither it nor a prefetch ends the
 *   run by `toolUseBehavior`.
 */
export function withMemory(run: AgentRun): WithMemory {
  requireRun(run);
  const observe = (runner: Runner) => ({
    run: async (agent: Agent, input: Input, options?: Options) =>
      new ObservedRun(run).start(runner, agent, input, options),
  });
  return { ...observe(new Runner()), runner: observe } as WithMemory;
}
