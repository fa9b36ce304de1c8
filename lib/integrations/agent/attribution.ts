import type { Graph } from '../../model/graph.js';
import type { Reasonlet } from '../../model/reasonlet.js';
import { ToolOrder } from './tool-order.js';
import { successfulCalls, toGraph } from './transcript.js';
import type { Outline } from './transcript.js';

export interface ObservedRun {
  outline: Outline;
  /** An error or a limit stopped it, so its steps are not a whole procedure. */
  cutShort: boolean;
  /** The procedures that the model was shown, best first. */
  offered: Reasonlet[];
  ignoreTools: readonly string[];
}

/** What to remember. The store counts a graph that it already holds as a run of that Reasonlet. */
export interface Attribution {
  graph: Graph;
  parentId?: string;
  /** The run followed this procedure, but not all of its steps worked. */
  isIncomplete?: boolean;
}

/** A run adapts a procedure only if they have more than this share of their tools in common. */
const LEAST_OVERLAP = 0.5;

/** The number of the step in which each tool was first called. */
type FirstUse = Map<string, number>;

/** Decides whether a run followed an offered procedure, adapted one, or went its own way. */
export function attribute(run: ObservedRun): Attribution | undefined {
  const { outline, cutShort, offered, ignoreTools } = run;
  const procedures = offered.map(({ id, graph }) => ({
    id,
    graph,
    order: new ToolOrder(graph, ignoreTools),
  }));
  const succeeded = firstUse(successfulCalls(outline));
  // A run whose attempts follow a procedure counts for it too, or none would fail by its tools.
  const attempted = firstUse(outline);
  const followed =
    procedures.find(({ order }) => follows(attempted, order, cutShort)) ??
    procedures.find(({ order }) => follows(succeeded, order, cutShort));
  if (followed) {
    const isIncomplete = !follows(succeeded, followed.order, false);
    return { graph: followed.graph, parentId: followed.id, isIncomplete };
  }

  const graph = toGraph(outline);
  if (!graph) return undefined;
  // The mark keeps its failure off another procedure that happens to be its first steps.
  if (cutShort) graph.properties = { cutShort };
  const [adapted] = procedures
    .map(({ id, order }) => ({ id, overlap: overlap(succeeded, order) }))
    .filter((procedure) => procedure.overlap > LEAST_OVERLAP)
    .sort((a, b) => b.overlap - a.overlap);
  return { graph, parentId: adapted?.id };
}

function firstUse(outline: Outline): FirstUse {
  const steps: FirstUse = new Map();
  for (const [step, calls] of outline.entries()) {
    for (const { tool } of calls) if (!steps.has(tool)) steps.set(tool, step);
  }
  return steps;
}

function follows(used: FirstUse, order: ToolOrder, cutShort: boolean): boolean {
  const tools = [...used.keys()];
  if (tools.length === 0 || !order.leadsThrough(tools)) return false;
  const isInOrder = (tool: string) =>
    order.after.get(tool)!.every((later) => (used.get(later) ?? Infinity) >= used.get(tool)!);
  return tools.every(isInOrder) && (cutShort || order.isDoneWith(tools));
}

/**
 * Procedures for different tasks often open with the same look-ups. So a run that uses none of a
 * procedure's last tools has nothing in common with it.
 */
function overlap(used: FirstUse, { after }: ToolOrder): number {
  const shared = [...used.keys()].filter((tool) => after.has(tool));
  if (!shared.some((tool) => after.get(tool)!.length === 0)) return 0;
  return shared.length / (used.size + after.size - shared.length);
}
