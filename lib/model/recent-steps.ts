import { canonicalJson } from './json.js';
import type { Graph, GraphNode } from './graph.js';
import type { Reasonlet, RecentStep } from './reasonlet.js';
import { keyOf, stepOf } from './step.js';

/** An argument that this many successful runs in a row left out is no longer shown. */
const REMEMBERED_RUNS = 5;

/** How recent runs took each node of a procedure. Until they differ from it, the graph says. */
export function recentStepsOf({ graph, recentSteps }: Reasonlet): RecentStep[] {
  return graph.nodes.map((node, index) => recentSteps?.[index] ?? asRecorded(node));
}

/** The procedure's recent steps after one more run, or `undefined` if that changes nothing. */
export function withRun(reasonlet: Reasonlet, run: Graph): RecentStep[] | undefined {
  const before = recentStepsOf(reasonlet);
  const after = reasonlet.graph.nodes.map((node, index) => {
    const taken = counterpartOf(node, run);
    return taken ? merge(before[index]!, asRecorded(taken)) : before[index]!;
  });
  return canonicalJson(after) === canonicalJson(before) ? undefined : after;
}

export function asRecorded({ properties }: GraphNode): RecentStep {
  const names = Array.isArray(properties?.arguments) ? properties.arguments : [];
  return {
    arguments: Object.fromEntries(
      names.filter((name) => typeof name === 'string').map((name) => [name, 0]),
    ),
    ...(properties?.repeated === true && { repeated: 0 }),
  };
}

function counterpartOf(node: GraphNode, run: Graph): GraphNode | undefined {
  const step = stepOf(node);
  const alike = run.nodes.filter((other) => step && keyOf(stepOf(other)!) === keyOf(step));
  return alike.find(({ id }) => id === node.id) ?? alike[0];
}

function merge(earlier: RecentStep, latest: RecentStep): RecentStep {
  const names = Object.entries(earlier.arguments)
    .map(([name, runsAgo]) => [name, runsAgo + 1] as const)
    .filter(([, runsAgo]) => runsAgo < REMEMBERED_RUNS);
  const repeated = latest.repeated ?? (earlier.repeated ?? Infinity) + 1;
  return {
    arguments: { ...Object.fromEntries(names), ...latest.arguments },
    ...(repeated < REMEMBERED_RUNS && { repeated }),
  };
}
