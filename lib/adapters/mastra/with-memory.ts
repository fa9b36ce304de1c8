import type { Agent } from '@mastra/core/agent';
import { requireRun } from '../../agent/index.js';
import type { AgentRun } from '../../agent/index.js';
import { ObservedCall } from './observed-call.js';
import type { Options, Output } from './observed-call.js';

/** The methods that run an agent's loop, each with the place of its options among the arguments. */
const METHODS = {
  generate: 1,
  stream: 1,
  resumeGenerate: 1,
  resumeStream: 1,
  approveToolCall: 0,
  approveToolCallGenerate: 0,
  declineToolCall: 0,
  declineToolCallGenerate: 0,
};
type Method = keyof typeof METHODS;

export interface WithMemory {
  /** The agent's methods that generate, stream and resume. Call one of them, once. */
  agent<Members extends Record<Method, unknown>>(agent: Members): Pick<Members, Method>;
}

/**
 * Makes a whole tool loop recall once before it starts, and be captured once when it ends. Mastra
 * runs a stream to its end even if the reader leaves, so such a run is captured too.
 *
 * - Processors, `onStepFinish` and traces see a prefetch as a step without tokens. `maxSteps`,
 *   `stopWhen`, `prepareStep` and `onIterationComplete` do not count it.
 * - A tool is not prefetched if it has `requireApproval` or a `suspendSchema`, is inactive or has
 *   no `execute`. `requireToolApproval` turns prefetch off.
 * - A held call is a `tool-error`, or the result `{ error }` where it would have needed approval.
 */
export function withMemory(run: AgentRun): WithMemory {
  requireRun(run);
  function observe(agent: Agent, name: Method) {
    const method = agent[name].bind(agent) as (...values: unknown[]) => Promise<Output>;
    const place = METHODS[name];
    return async (...values: unknown[]) =>
      new ObservedCall(run, agent).start(values[place] as Options | undefined, (options) =>
        method(...values.slice(0, place), options),
      );
  }
  const names = Object.keys(METHODS) as Method[];
  return {
    agent: (agent: Agent) => Object.fromEntries(names.map((name) => [name, observe(agent, name)])),
  } as WithMemory;
}
