import type { Graph } from '../../model/graph.js';
import { toStorableQuestion } from '../../privacy/redact.js';
import type { StepOptions, Transcript } from '../../transcript/transcript.js';
import { toGraph } from './chain.js';
import { markFailures, toOutline } from './outline.js';

/**
 * Turns a transcript into the input of `memory.remember`, less its scope, outcome and provenance,
 * and with the question's secrets redacted. Gives `undefined` when no tool call succeeded.
 */
export function toCapture(
  { question, tools, steps }: Transcript,
  options: StepOptions = {},
): { question: string; graph: Graph; impersonal: true } | undefined {
  const graph = toGraph(toOutline(markFailures(steps, options), tools, options));
  return graph && { question: toStorableQuestion(question, true), graph, impersonal: true };
}
