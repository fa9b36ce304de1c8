import type { Graph, GraphNode } from './graph.js';

/** What a call or a node does. Calls of one tool are different steps only if the host names them. */
export interface Step {
  tool: string;
  stepName?: string;
}

/** Equal for the same step. No tool's name holds a NUL. */
export function keyOf({ tool, stepName }: Step): string {
  return stepName === undefined ? tool : `${tool}\0${stepName}`;
}

export function haveSameKeys(a: Step[], b: Step[]): boolean {
  return a.length === b.length && a.every((step, index) => keyOf(step) === keyOf(b[index]!));
}

export function stepOf({ tool, properties }: GraphNode): Step | undefined {
  if (tool === undefined) return undefined;
  const stepName = properties?.stepName;
  return typeof stepName === 'string' ? { tool, stepName } : { tool };
}

/** A step of a chain, with the index of its node in the graph. */
export interface ChainLink extends Step {
  node: number;
}

/** A graph's steps in order, returns included, if it has no branch, loop or condition. */
export function chainOf({ nodes, edges }: Graph): ChainLink[] | undefined {
  if (edges.length !== nodes.length - 1 || edges.some(({ condition }) => condition !== undefined)) {
    return undefined;
  }
  const following = new Map(edges.map(({ from, to }) => [from, to]));
  const unvisited = new Map(nodes.map(({ id }, node) => [id, node]));
  const targets = new Set(following.values());

  const chain: ChainLink[] = [];
  let id = nodes.find((node) => !targets.has(node.id))?.id;
  for (; id !== undefined && unvisited.has(id); id = following.get(id)) {
    const node = unvisited.get(id)!;
    const step = stepOf(nodes[node]!);
    if (step) chain.push({ ...step, node });
    unvisited.delete(id);
  }
  return unvisited.size === 0 ? chain : undefined;
}

/**
 * How many steps a run had taken when a request was made, when it was done with it, and each time
 * that it went back to the user meanwhile. A bare reply such as "Yes" leaves the request as it was.
 * The last stop is `after`. With no stops, as release 0.2.0 stored spans, they are unknown.
 */
export type TurnSpan = [before: number, after: number, ...stops: number[]];
