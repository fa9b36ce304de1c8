import type { Graph, GraphEdge, GraphNode } from '../model/graph.js';
import { canonicalJson } from '../model/json.js';
import { commonSubsequence } from './common-subsequence.js';
import type { Link, Overlay, Step } from './protocol.js';

const contentOf = ({ id, ...content }: GraphNode) => canonicalJson(content);

/**
 * Ways to tell that two nodes are the same step, most reliable first. Content goes before the id,
 * because captured graphs number their nodes, and one new step renumbers all that follow.
 */
const LIKENESSES: ((node: GraphNode) => string)[] = [
  canonicalJson,
  contentOf,
  ({ id, type, tool, name }) => canonicalJson(tool || name ? [type, tool ?? name] : id),
  ({ id }) => id,
];

/** Gives each item its partner among `others`, if it has one. No partner is given twice. */
function pairUp<T>(
  items: T[],
  others: T[],
  likenesses: ((item: T) => string)[],
  given: [number, T][] = [],
) {
  const partners = new Map(given);
  const taken = new Set(partners.values());
  let unpaired = others.filter((other) => !taken.has(other));
  for (const likeness of likenesses) {
    const waiting = new Map<string, T[]>();
    for (const other of unpaired) {
      const key = likeness(other);
      waiting.set(key, [...(waiting.get(key) ?? []), other]);
    }
    for (const [index, item] of items.entries()) {
      const partner = partners.has(index) ? undefined : waiting.get(likeness(item))?.shift();
      if (partner) partners.set(index, partner);
    }
    const left = new Set([...waiting.values()].flat());
    unpaired = unpaired.filter((other) => left.has(other));
  }
  return { partners, unpaired };
}

function linksOf(edges: GraphEdge[], nodes: (GraphNode | undefined)[]): Link[] {
  const places = new Map(nodes.map((node, index) => [node?.id, index]));
  return edges.map((edge) => ({ ...edge, from: places.get(edge.from)!, to: places.get(edge.to)! }));
}

/** Marks what `graph` adds to `base`, changes in it and removes from it. */
export function overlay(graph: Graph, base: Graph = graph): Overlay {
  // Equal steps are told apart by their ids or by their order, whichever shows fewer changes.
  const inOrder = commonSubsequence(graph.nodes.map(contentOf), base.nodes.map(contentOf));
  const byId = overlayFrom([], graph, base);
  const byOrder = overlayFrom(
    inOrder.map(([index, other]) => [index, base.nodes[other]!]),
    graph,
    base,
  );
  return changesIn(byOrder) < changesIn(byId) ? byOrder : byId;
}

const changesIn = ({ steps, links }: Overlay) =>
  [...steps, ...links].filter(({ change }) => change).length;

function overlayFrom(partners: [number, GraphNode][], graph: Graph, base: Graph): Overlay {
  const nodes = pairUp(graph.nodes, base.nodes, LIKENESSES, partners);
  const steps = graph.nodes.map((node, index): Step => {
    const before = nodes.partners.get(index);
    if (!before) return { ...node, change: 'added' };
    return contentOf(before) === contentOf(node) ? node : { ...node, change: 'changed', before };
  });

  const baseNodes = [...steps.map((_, index) => nodes.partners.get(index)), ...nodes.unpaired];
  const current = linksOf(graph.edges, graph.nodes);
  const edges = pairUp(current, linksOf(base.edges, baseNodes), [canonicalJson]);
  const links = current.map((link, index): Link =>
    edges.partners.has(index) ? link : { ...link, change: 'added' },
  );

  const removed = <T>(item: T) => ({ ...item, change: 'removed' as const });
  const sameProperties = canonicalJson(graph.properties) === canonicalJson(base.properties);
  return {
    steps: [...steps, ...nodes.unpaired.map(removed)],
    links: [...links, ...edges.unpaired.map(removed)],
    properties: graph.properties,
    before: sameProperties ? undefined : { properties: base.properties },
  };
}
