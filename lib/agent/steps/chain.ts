import type { Graph, GraphNode } from '../../model/graph.js';
import { canonicalJson } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { keyOf, stepOf } from '../../model/step.js';
import type { Step } from '../../model/step.js';
import { successfulCalls } from './outline.js';
import type { Outline } from './outline.js';

/** A longer run is a loop rather than a procedure, and its returns are folded into first uses. */
const LONGEST_CHAIN = 64;

interface Link extends Step {
  arguments: Set<string>;
  calls: number;
}

/**
 * A chain with a node for each step that succeeded, and by name among parallel calls. A return to
 * an earlier step is a node of its own. Immediate repeats are one node, marked `repeated`.
 */
export function toGraph(outline: Outline): Graph | undefined {
  const links = linksOf(outline);
  if (links.length === 0) return undefined;

  const ids = new Set<string>();
  const nodes = links.map((link) => toNode(link, newId(link.stepName ?? link.tool, ids)));
  const edges = nodes.slice(1).map(({ id }, index) => ({ from: nodes[index]!.id, to: id }));
  return { nodes, edges };
}

/** The steps of the chain that `toGraph` gives. */
export function pathOf(outline: Outline): Step[] {
  return linksOf(outline);
}

function linksOf(outline: Outline): Link[] {
  const calls = successfulCalls(outline);
  const withReturns = toLinks(calls, true);
  return withReturns.length > LONGEST_CHAIN ? toLinks(calls, false) : withReturns;
}

function toLinks(outline: Outline, keepsReturns: boolean): Link[] {
  const links: Link[] = [];
  let repeatable = new Map<string, Link>();
  for (const calls of outline) {
    const current = keepsReturns ? new Map<string, Link>() : repeatable;
    for (const call of calls.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))) {
      const key = keyOf(call);
      const link = current.get(key) ?? repeatable.get(key) ?? newLink(call);
      if (link.calls++ === 0) links.push(link);
      for (const name of call.arguments) link.arguments.add(name);
      current.set(key, link);
    }
    repeatable = current;
  }
  return links;
}

function newLink({ tool, stepName }: Step): Link {
  return { tool, stepName, arguments: new Set(), calls: 0 };
}

function newId(name: string, taken: Set<string>): string {
  let id = name;
  for (let use = 2; taken.has(id); use++) {
    id = `${name.slice(0, LIMITS.identifierCharacters - 4)}#${use}`;
  }
  taken.add(id);
  return id;
}

function toNode({ tool, stepName, calls, arguments: names }: Link, id: string): GraphNode {
  const properties = { arguments: [...names].sort(), ...(calls > 1 && { repeated: true }) };
  return stepName === undefined
    ? { id, type: 'tool', tool, properties }
    : { id, type: 'tool', name: stepName, tool, properties: { ...properties, stepName } };
}

/** Whether two chains differ at most in their arguments, and in which steps were repeated. */
export function haveSameSteps(a: Graph, b: Graph): boolean {
  const shapeOf = ({ nodes, edges, properties }: Graph) =>
    canonicalJson([nodes.map((node) => [node.id, stepOf(node)]), edges, properties]);
  return shapeOf(a) === shapeOf(b);
}
