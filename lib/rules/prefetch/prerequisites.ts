import { T } from './logistic.js';
import type { Trace, TracedCall } from './trace.js';

const MOST_ALTERNATIVES = 4;
const MOST_PREREQUISITES = 16;

const hasSucceeded = ({ outcome }: TracedCall) => outcome !== 'failed' && outcome !== 'negative';

/** The first moment at which one tool of each entry had succeeded, or infinity. */
export function readyAt({ calls }: Trace, after: string[][] = []): number {
  const moments = after.map(
    (tools) =>
      calls.find((call) => tools.includes(call.tool) && hasSucceeded(call))?.at ?? Infinity,
  );
  return Math.max(-1, ...moments) + 1;
}

/** The steps that nearly always succeed before a tool is first called. */
export function prerequisitesOf(tool: string, traces: Trace[]): string[][] {
  const runs = traces.flatMap(({ calls }) => {
    const first = calls.find((call) => call.tool === tool);
    if (!first) return [];
    const before = calls.filter((call) => call.at < first.at && hasSucceeded(call));
    return [new Set(before.map((call) => call.tool))];
  });
  const isNearlyAlways = (count: number) => count >= T.nearly * runs.length;
  const counts = countTools(runs);
  const always = [...counts.keys()].filter((other) => isNearlyAlways(counts.get(other)!)).sort();
  if (always.length > 0) return always.slice(0, MOST_PREREQUISITES).map((other) => [other]);

  // There may be several ways to sign in, of which each run takes one.
  const alternatives: string[] = [];
  let rest = runs;
  while (alternatives.length < MOST_ALTERNATIVES) {
    const [commonest] = [...countTools(rest)].sort((a, b) => b[1] - a[1])[0] ?? [];
    if (commonest === undefined) break;
    alternatives.push(commonest);
    rest = rest.filter((before) => !before.has(commonest));
    if (isNearlyAlways(runs.length - rest.length)) return [alternatives.sort()];
  }
  return [];
}

function countTools(runs: Set<string>[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const tools of runs) for (const tool of tools) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  return counts;
}
