import type { GraphNode } from '../model/graph.js';
import type { RecentStep } from '../model/reasonlet.js';
import { recentStepsOf } from '../model/recent-steps.js';
import { stepOf } from '../model/step.js';
import type { DeclaredTools } from '../transcript/transcript.js';
import type { AdvisedProcedure } from './advice.types.js';
import { usableNodes } from './definitions.js';

const STEP_TYPES = ['tool', 'retrieve', 'decision', 'agent', 'answer'];

export interface DescribedStep {
  step: number;
  type?: string;
  name?: string;
  tool?: string;
  arguments?: string[];
  repeated?: true;
  /** A way with no `step` needs a tool that the agent lacks. */
  next?: (number | { step?: number; if?: string })[];
}

export interface DescribedProcedure {
  name?: string;
  steps: DescribedStep[];
  stepsLeftOut?: number;
  waitedForUser?: true;
}

/**
 * What a model may know of a procedure. Names and conditions are given only if the host wrote it with
 * `define`. Any other graph may hold a person's data, so it gives no text but its tools, their
 * declared arguments and the names that the host's `stepName` gave.
 */
export function describeProcedure(
  { reasonlet, evidence: { authored }, missingTools, waitedForUser }: AdvisedProcedure,
  tools: DeclaredTools,
): DescribedProcedure {
  const { graph } = reasonlet;
  const recentSteps = recentStepsOf(reasonlet);
  const usable = usableNodes(graph, missingTools);
  const shown = graph.nodes
    .map((node, index) => ({ node, recent: recentSteps[index]! }))
    .filter(({ node }) => usable.has(node.id));
  const numbers = new Map(shown.map(({ node }, index) => [node.id, index + 1]));

  const steps = shown.map(({ node, recent }, index): DescribedStep => {
    const next = graph.edges
      .filter(({ from }) => from === node.id)
      .map(({ to, condition }) => {
        const step = numbers.get(to);
        return authored && condition ? { step, if: condition } : (step ?? {});
      });
    return {
      step: index + 1,
      type:
        node.type !== 'tool' && (authored || STEP_TYPES.includes(node.type))
          ? node.type
          : undefined,
      name: (authored ? node.name : undefined) ?? stepOf(node)?.stepName,
      tool: node.tool,
      arguments: argumentsOf(node, recent, tools),
      repeated: recent.repeated === undefined ? undefined : true,
      next: next.length > 0 ? next : undefined,
    };
  });
  return { name: authored ? reasonlet.name : undefined, steps, waitedForUser };
}

function argumentsOf({ tool, properties }: GraphNode, recent: RecentStep, tools: DeclaredTools) {
  const isKnown = Array.isArray(properties?.arguments) || Object.keys(recent.arguments).length > 0;
  if (tool === undefined || !isKnown) return undefined;
  return declaredAmong(Object.keys(recent.arguments), tool, tools);
}

export function declaredAmong(names: string[], tool: string, tools: DeclaredTools) {
  return Object.hasOwn(tools, tool) ? tools[tool]!.filter((it) => names.includes(it)) : undefined;
}
