import type { Graph, GraphEdge } from '../../model/graph.js';

/** What a procedure's graph says about its tools, whatever other nodes lie between them. */
export class ToolOrder {
  /** Each tool, with the tools that come strictly after it. A loop sets no order. */
  readonly after = new Map<string, string[]>();
  private readonly toolOf = new Map<string, string>();
  private readonly outgoing = new Map<string, GraphEdge[]>();
  private readonly roots: string[];

  constructor({ nodes, edges }: Graph, ignoreTools: readonly string[]) {
    for (const { id, tool } of nodes) {
      this.outgoing.set(id, []);
      if (tool !== undefined && !ignoreTools.includes(tool)) this.toolOf.set(id, tool);
    }
    for (const edge of edges) this.outgoing.get(edge.from)?.push(edge);
    const targets = new Set(edges.map(({ to }) => to));
    const roots = nodes.filter(({ id }) => !targets.has(id));
    this.roots = (roots.length > 0 ? roots : nodes.slice(0, 1)).map(({ id }) => id);

    const reached = new Map<string, Set<string>>();
    for (const tool of new Set(this.toolOf.values())) {
      reached.set(tool, this.toolsAt(this.walk(this.nodesOf([tool]), () => true)));
    }
    for (const [tool, others] of reached) {
      this.after.set(
        tool,
        [...others].filter((other) => !reached.get(other)!.has(tool)),
      );
    }
  }

  /** Whether a run can come to each of these tools without passing any other. */
  leadsThrough(used: string[]): boolean {
    return this.toolsAt(this.walkThrough(used)).size === used.length;
  }

  /** Whether a run with these tools came to an end, and left out nothing that has no condition. */
  isDoneWith(used: string[]): boolean {
    const isEnd = (id: string) => {
      const [first, second] = this.outgoing.get(id)!;
      return !first || (first.condition !== undefined && !second);
    };
    const start = [...this.roots, ...this.nodesOf(used)];
    const required = this.toolsAt(this.walk(start, ({ condition }) => condition === undefined));
    return [...required].every((tool) => used.includes(tool)) && this.walkThrough(used).some(isEnd);
  }

  private walkThrough(used: string[]): string[] {
    const isOpen = (id: string) => !this.toolOf.has(id) || used.includes(this.toolOf.get(id)!);
    return this.walk(this.roots.filter(isOpen), ({ to }) => isOpen(to));
  }

  private walk(start: string[], isTaken: (edge: GraphEdge) => boolean): string[] {
    const visited = new Set(start);
    for (const id of visited) {
      for (const edge of this.outgoing.get(id)!) if (isTaken(edge)) visited.add(edge.to);
    }
    return [...visited];
  }

  private nodesOf(tools: string[]): string[] {
    return [...this.toolOf].filter(([, tool]) => tools.includes(tool)).map(([id]) => id);
  }

  private toolsAt(nodes: string[]): Set<string> {
    return new Set(nodes.flatMap((id) => this.toolOf.get(id) ?? []));
  }
}
