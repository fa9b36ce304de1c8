import * as z from 'zod';
import { firstProblem, identifier, jsonObject, jsonWithin, listOf } from './fields.js';
import type { Problem } from './fields.js';
import { canonicalJson, digestOf } from './json.js';
import type { JsonObject } from './json.js';
import { LIMITS } from './limits.js';

export interface GraphNode {
  id: string;
  /** Usually `tool`, `retrieve`, `decision`, `agent` or `answer`. */
  type: string;
  name?: string;
  tool?: string;
  /** In a definition, `{ stepName }` limits the node to that named step of its tool. */
  properties?: JsonObject;
}

export interface GraphEdge {
  from: string;
  to: string;
  condition?: string;
}

/**
 * The steps of a procedure, which Mnemosyne stores and never runs. It has at least one node. Graphs
 * that differ only in the order of nodes, edges and keys are the same.
 */
export interface Graph {
  nodes: GraphNode[];
  edges: GraphEdge[];
  properties?: JsonObject;
}

const graphShape = z.strictObject({
  nodes: listOf(
    z.strictObject({
      id: identifier,
      type: identifier,
      name: z.string().optional(),
      tool: identifier.optional(),
      properties: jsonObject.optional(),
    }),
    LIMITS.graphNodes,
  ),
  edges: listOf(
    z.strictObject({ from: identifier, to: identifier, condition: z.string().optional() }),
    LIMITS.graphEdges,
  ),
  properties: jsonObject.optional(),
});

function findLinkProblem({ nodes, edges }: Graph): Problem | undefined {
  if (nodes.length === 0) return { path: ['nodes'], message: 'must not be empty' };
  const ids = new Set<string>();
  for (const [index, node] of nodes.entries()) {
    if (ids.has(node.id)) return { path: ['nodes', index, 'id'], message: 'must be unique' };
    ids.add(node.id);
  }
  for (const [index, edge] of edges.entries()) {
    const unknownEnd = (['from', 'to'] as const).find((end) => !ids.has(edge[end]));
    if (unknownEnd)
      return { path: ['edges', index, unknownEnd], message: 'must be the id of a node' };
  }
  return undefined;
}

/** Gives the caller's own object back, so that the graph is stored in the order it was written. */
export const graphSchema = jsonWithin({ bytes: LIMITS.graphBytes, depth: LIMITS.graphDepth }).check(
  ({ value, issues }) => {
    const shape = graphShape.safeParse(value);
    const problem = shape.success ? findLinkProblem(shape.data) : firstProblem(shape.error);
    if (!problem) return;
    issues.push({ code: 'custom', path: problem.path, message: problem.message, input: undefined });
  },
) as unknown as z.ZodType<Graph>;

/** Equal for graphs that differ only in the order of nodes, edges and keys. */
export function graphDigest({ nodes, edges, properties }: Graph): string {
  return digestOf([nodes.map(canonicalJson).sort(), edges.map(canonicalJson).sort(), properties]);
}

export function toolsOf(graph: Graph): string[] {
  return [...new Set(graph.nodes.flatMap((node) => node.tool ?? []))];
}

/** Built from the steps, never from the question: everyone in the scope sees the name. */
export function defaultName(graph: Graph): string {
  const steps = graph.nodes.map((node) => node.name?.trim() || (node.tool ?? node.type));
  const name = steps.join(' → ');
  const most = LIMITS.identifierCharacters;
  return name.length <= most ? name : `${name.slice(0, most - 1)}…`;
}
