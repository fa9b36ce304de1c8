import { MnemosyneException } from '../model/result.js';
import { AgentRun } from './agent.run.js';
import type { Ending } from './agent.types.js';

// What every framework's layer does in the same way.

export function requireRun(run: unknown): asserts run is AgentRun {
  if (run instanceof AgentRun) return;
  throw new MnemosyneException('Validation', 'run: must be what agentMemory.run({ scope }) gives');
}

/** The frameworks report their own time-outs as aborts. */
export function statusAfter(error: unknown): Ending['status'] {
  const { name } = Object(error) as { name?: unknown };
  return name === 'AbortError' || name === 'TimeoutError' ? 'aborted' : 'error';
}
