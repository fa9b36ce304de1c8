// A graph as a list of steps. With no `next` in it, each step leads to the one below.
import * as z from 'zod';
import { identifier, jsonObject, listOf } from '../../model/fields.js';
import type { Graph, GraphEdge, GraphNode } from '../../model/graph.js';
import { LIMITS } from '../../model/limits.js';
import type { YamlSource } from './yaml-source.js';

/** Lets a text stand for a mapping with this one key. */
const orShorthand = <T>(key: string, schema: z.ZodType<T>) =>
  z.preprocess((value) => (typeof value === 'string' ? { [key]: value } : value), schema);

const way = orShorthand('to', z.strictObject({ to: identifier, if: z.string().optional() }));

const step = orShorthand(
  'tool',
  z.strictObject({
    id: identifier.optional(),
    type: identifier.optional(),
    name: z.string().optional(),
    tool: identifier.optional(),
    properties: jsonObject.optional(),
    next: z.preprocess((next) => [next].flat(), listOf(way, LIMITS.graphEdges)).optional(),
  }),
);

export const stepsSchema = listOf(step, LIMITS.graphNodes);
type Steps = z.output<typeof stepsSchema>;

const defaultType = ({ tool }: Partial<GraphNode>) => (tool === undefined ? 'agent' : 'tool');

const chainOf = (nodes: GraphNode[]): GraphEdge[] =>
  nodes.slice(1).map(({ id }, index) => ({ from: nodes[index]!.id, to: id }));

export function toGraph(steps: Steps, source: YamlSource): Graph {
  const ids = new Set<string>();
  const nodes = steps.map(({ next: _, ...node }, index): GraphNode => {
    const id = node.id ?? node.tool ?? node.name;
    if (id === undefined) throw source.problemAt(['steps', index], 'needs a tool, a name or an id');
    if (ids.has(id)) throw source.problemAt(['steps', index], 'needs an id that no other step has');
    ids.add(id);
    return { id, type: defaultType(node), ...node };
  });
  if (steps.every(({ next }) => next === undefined)) return { nodes, edges: chainOf(nodes) };

  const edges = steps.flatMap(({ next = [] }, index) =>
    next.map(({ to, if: condition }, place): GraphEdge => {
      if (!ids.has(to)) throw source.problemAt(['steps', index, 'next', place], 'is no step');
      return { from: nodes[index]!.id, to, ...(condition !== undefined && { condition }) };
    }),
  );
  return { nodes, edges };
}

/** Leaves out what `toGraph` assumes. */
export function toSteps({ nodes, edges }: Graph): unknown[] {
  const waysFrom = (id: string) =>
    edges
      .filter(({ from }) => from === id)
      .map(({ to, condition }) => (condition === undefined ? to : { if: condition, to }));
  const isChain =
    edges.length === nodes.length - 1 &&
    chainOf(nodes).every(({ from, to }) => waysFrom(from)[0] === to);

  return nodes.map((node, index) => {
    const { id, type, name, tool, properties } = node;
    const ways = isChain ? [] : waysFrom(id);
    // Steps with no edge between them need one `next`, or they would be read as a chain.
    const saysNext = ways.length > 0 || (!isChain && edges.length === 0 && index === 0);
    const written = {
      id: id === (tool ?? name) ? undefined : id,
      type: type === defaultType(node) ? undefined : type,
      name,
      tool,
      properties,
      next: saysNext
        ? ways.length === 1 && typeof ways[0] === 'string'
          ? ways[0]
          : ways
        : undefined,
    };
    const given = Object.values(written).filter((value) => value !== undefined);
    return tool !== undefined && given.length === 1 ? tool : written;
  });
}
