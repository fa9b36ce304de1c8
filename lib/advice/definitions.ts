import type { Graph, GraphEdge, GraphNode } from '../model/graph.js';
import { StepOrder } from '../model/step-order.js';
import { keyOf, stepOf } from '../model/step.js';
import type { Step } from '../model/step.js';

/** What a matching definition leaves for memory to advise. */
export class Definition {
  private readonly order: StepOrder;

  constructor(private readonly graph: Graph) {
    this.order = new StepOrder(graph, []);
  }

  /** Whether `step` would leave out something that the definition puts before it. */
  isSkippedBy(step: Step, path: Step[]): boolean {
    const key = this.keyIn(step);
    return key !== undefined && !this.order.reaches(key, [...this.keysIn(path), key]);
  }

  /** Whether the definition goes on with `step`, with no branch or condition before it. */
  goesOnWith(step: Step, path: Step[]): boolean {
    const { nodes, edges } = this.graph;
    const [latest, key] = [this.keysIn(path).at(-1), this.keyIn(step)];
    const roots = nodes.filter(({ id }) => !edges.some(({ to }) => to === id));
    const starts =
      latest === undefined
        ? [roots.length > 1 ? undefined : (roots[0] ?? nodes[0])]
        : nodes.filter((node) => keyOfNode(node) === latest).map((node) => this.onlyAfter(node));
    return key !== undefined && starts.some((node) => this.firstStepFrom(node) === key);
  }

  private firstStepFrom(node: GraphNode | undefined): string | undefined {
    const passed = new Set<GraphNode>();
    for (; node && node.tool === undefined && !passed.has(node); node = this.onlyAfter(node)) {
      passed.add(node);
    }
    return node && keyOfNode(node);
  }

  private onlyAfter({ id }: GraphNode): GraphNode | undefined {
    const [edge, other] = this.graph.edges.filter(({ from }) => from === id);
    if (!edge || other || edge.condition !== undefined) return undefined;
    return this.graph.nodes.find((node) => node.id === edge.to);
  }

  /** Where a definition gives only a tool, any named step of that tool will do. */
  private keyIn(step: Step): string | undefined {
    return [keyOf(step), step.tool].find((key) => this.order.after.has(key));
  }

  private keysIn(path: Step[]): string[] {
    return path.flatMap((step) => this.keyIn(step) ?? []);
  }
}

function keyOfNode(node: GraphNode): string | undefined {
  const step = stepOf(node);
  return step && keyOf(step);
}

/**
 * The ids of the nodes that an agent can use without the `missing` tools: it can come to them, and
 * no way on from them is sure to need one. There are none if every branch needs one.
 */
export function usableNodes({ nodes, edges }: Graph, missing: readonly string[] = []): Set<string> {
  const isMissing = ({ tool }: GraphNode) => tool !== undefined && missing.includes(tool);
  const outgoing = new Map<string, GraphEdge[]>(nodes.map(({ id }) => [id, []]));
  const incoming = new Map<string, string[]>(nodes.map(({ id }) => [id, []]));
  for (const edge of edges) {
    outgoing.get(edge.from)!.push(edge);
    incoming.get(edge.to)!.push(edge.from);
  }

  const blocked = new Set(nodes.filter(isMissing).map(({ id }) => id));
  const isBlocked = (ways: GraphEdge[]) =>
    // A run may end at a lone condition that does not hold.
    (ways.length > 1 || ways[0]!.condition === undefined) &&
    ways.every(({ to }) => blocked.has(to));
  for (const id of blocked) {
    for (const from of incoming.get(id)!) if (isBlocked(outgoing.get(from)!)) blocked.add(from);
  }

  const reachedFrom = (starts: string[], isOpen: (id: string) => boolean) => {
    const reached = new Set(starts.filter(isOpen));
    for (const id of reached) {
      for (const { to } of outgoing.get(id)!) if (isOpen(to)) reached.add(to);
    }
    return reached;
  };
  // A loop that nothing leads into has no root, so each of its nodes is a start.
  const ids = nodes.map(({ id }) => id);
  const roots = ids.filter((id) => incoming.get(id)!.length === 0);
  const fromRoots = reachedFrom(roots, () => true);
  const starts = [...roots, ...ids.filter((id) => !fromRoots.has(id))];
  return reachedFrom(starts, (id) => !blocked.has(id));
}
