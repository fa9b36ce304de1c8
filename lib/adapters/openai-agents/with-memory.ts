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

/** Makes a whole run, with its handoffs, recall once before it starts and be captured once. */
export function withMemory(run: AgentRun): WithMemory {
  requireRun(run);
  const observe = (runner: Runner) => ({
    run: async (agent: Agent, input: Input, options?: Options) =>
      new ObservedRun(run).start(runner, agent, input, options),
  });
  return { ...observe(new Runner()), runner: observe } as WithMemory;
}
