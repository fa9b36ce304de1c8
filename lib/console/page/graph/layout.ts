import { Graph, layout } from '@dagrejs/dagre';
import type { EdgeLabel, GraphLabel, NodeLabel, Point } from '@dagrejs/dagre';
import type { Link, Overlay } from '../../protocol.js';

export const STEP = { width: 196, height: 50 };

const LABEL = { width: 150, height: 20 };
const DETOUR_WIDTH = 36;

// Dagre's work grows with the links outside a spanning tree, times the ranks that they cross.
// Past these bounds only the tree is laid out, so that no stored graph can freeze the page.
export const MOST_CROSS_LINKS = 40;
const MOST_WORK = 2000;

export interface Drawing {
  width: number;
  height: number;
  /** The centre of each step. */
  steps: Point[];
  links: { path: string; label: Point; detour: boolean }[];
}

/** The style of a box with this centre and size. */
export const boxAt = ({ x, y }: Point, { width = 0, height = 0 }) => ({
  left: `${x - width / 2}px`,
  top: `${y - height / 2}px`,
  width: `${width}px`,
  height: `${height}px`,
});

export const labelSize = (text = '') =>
  text ? { ...LABEL, width: Math.min(LABEL.width, 14 + 7 * text.length) } : { width: 0, height: 0 };

/** The links by which a breadth-first walk first reaches each step. None of them skips a rank. */
function spanningLinks({ steps, links }: Overlay): Set<Link> {
  const outgoing = Map.groupBy(links, (link) => link.from);
  const targets = new Set(links.map((link) => link.to));
  const starts = [...steps.keys()].sort((a, b) => Number(targets.has(a)) - Number(targets.has(b)));
  const reached = new Set<number>();
  const spanning = new Set<Link>();
  for (const start of starts) {
    const queue = reached.has(start) ? [] : [start];
    reached.add(start);
    for (const step of queue) {
      for (const link of outgoing.get(step) ?? []) {
        if (reached.has(link.to)) continue;
        reached.add(link.to);
        spanning.add(link);
        queue.push(link.to);
      }
    }
  }
  return spanning;
}

const between = (a: Point, b: Point) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
const at = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** A line through the points, with its corners rounded. */
function pathThrough(points: Point[]): string {
  const bends = points.slice(1, -1).map((point, index) => {
    return `L${at(between(points[index]!, point))}Q${at(point)} ${at(between(point, points[index + 2]!))}`;
  });
  return `M${at(points[0]!)}${bends.join('')}L${at(points.at(-1)!)}`;
}

/** For a link that took no part in the layout: out of one step's side and into the other's. */
function detour(from: Point, to: Point): Point[] {
  const start = { x: from.x + STEP.width / 2, y: from.y - 12 };
  const end = { x: to.x + STEP.width / 2, y: to.y + 12 };
  const x = Math.max(start.x, end.x) + DETOUR_WIDTH;
  return [start, { x, y: start.y }, { x, y: end.y }, end];
}

function drawAround(routed: Set<Link>, { steps, links }: Overlay): Drawing {
  // Indexes name the nodes, since an id may be any text.
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  const marginx = routed.size < links.length ? DETOUR_WIDTH + LABEL.width : 24;
  const loops = links.filter(({ from, to }) => from === to);
  const nodesep = Math.max(
    28,
    ...loops.map((loop) => DETOUR_WIDTH + 12 + labelSize(loop.condition).width),
  );
  graph.setGraph({ nodesep, ranksep: 32, marginx, marginy: 24, ranker: 'tight-tree' });
  for (const index of steps.keys()) graph.setNode(`${index}`, { ...STEP });
  const routes = links.map((link, index) => {
    const route: EdgeLabel = { ...labelSize(link.condition), labelpos: 'c' };
    if (routed.has(link)) graph.setEdge(`${link.from}`, `${link.to}`, route, `${index}`);
    return route;
  });
  layout(graph);

  const centres = steps.map((_, index) => graph.node(`${index}`) as Point);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    steps: centres,
    links: links.map((link, index) => {
      const { points, x = 0, y = 0, width = 0 } = routes[index]!;
      if (points) return { path: pathThrough(points), label: { x, y }, detour: false };
      const around = detour(centres[link.from]!, centres[link.to]!);
      const bend = between(around[1]!, around[2]!);
      const label = { x: bend.x + width / 2 + 2, y: bend.y };
      return { path: pathThrough(around), label, detour: true };
    }),
  };
}

export function draw(overlay: Overlay): Drawing {
  const spanning = spanningLinks(overlay);
  // Dagre misplaces a link from a step to itself.
  const routable = overlay.links.filter(({ from, to }) => from !== to);
  const crossLinks = routable.length - spanning.size;
  if (crossLinks <= MOST_CROSS_LINKS && crossLinks * overlay.steps.length <= MOST_WORK) {
    return drawAround(new Set(routable), overlay);
  }
  return drawAround(spanning, overlay);
}
