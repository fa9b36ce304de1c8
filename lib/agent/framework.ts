import { toInertJson } from '../advice/prompt.js';
import type { Evaluator } from '../memory/ports.js';
import { toolsOf } from '../model/graph.js';
import { MnemosyneException } from '../model/result.js';
import { AgentRun } from './agent.run.js';
import type { Ending } from './agent.types.js';

// What every framework's adapter does in the same way.

export function requireRun(run: unknown): asserts run is AgentRun {
  if (run instanceof AgentRun) return;
  throw new MnemosyneException('Validation', 'run: must be what agentMemory.run({ scope }) gives');
}

/** The frameworks report their own time-outs as aborts. */
export function statusAfter(error: unknown): Ending['status'] {
  const { name } = Object(error) as { name?: unknown };
  return name === 'AbortError' || name === 'TimeoutError' ? 'aborted' : 'error';
}

/** A run as delimited data, for the prompt of a model that judges it. */
export function renderRun({ question, graph, calls, answer }: Parameters<Evaluator>[0]): string {
  // A capture that the host made itself has only its graph.
  const made = calls ?? (graph && toolsOf(graph).map((tool) => ({ tool })));
  return `<run>\n${toInertJson({ request: question, calls: made, answer })}\n</run>`;
}
