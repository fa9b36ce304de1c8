import { MnemosyneException } from '../../model/result.js';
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
  return name === 'AbortError' || name === 'TimeoutError' ? 'aborted' : 'cut_short';
}

/**
 * Puts the procedures at the start of a user's message. There they have no more authority than the
 * user has, and leave a provider's cache of the system prompt and the history intact.
 */
export function prepend<Part>(procedures: string, content: string | Part[]) {
  const text = `${procedures}\n\n`;
  return typeof content === 'string'
    ? text + content
    : [{ type: 'text' as const, text }, ...content];
}
