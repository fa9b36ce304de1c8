import { RULE_SUBJECTS } from '../../model/rule.js';
import type { PrefetchSpec } from '../../model/rule.js';
import type { Run } from './runs.js';
import type { Trace, TracedCall } from './trace.js';

const NEARLY_ALWAYS = 0.9;
/** A tool is another way to the same end if this share of its runs took none of the others. */
const EXCLUSIVE = 0.8;
const MOST_WAYS = 3;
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

/**
 * The tools that others wait for, and that wait for none, such as the ways to sign in. Once one of
 * an entry has succeeded, a further address in the conversation is likely somebody else's.
 */
export function openingsOf(rules: PrefetchSpec[]): string[][] {
  const waiting = rules.filter(({ after = [] }) => after.length > 0);
  const waitingTools = new Set(waiting.map(({ tool }) => tool));
  const awaited = new Map(waiting.flatMap(({ after }) => after!.map((it) => [it.join('\0'), it])));
  return [...awaited.values()].filter((tools) => !tools.some((tool) => waitingTools.has(tool)));
}

/** The steps that nearly always succeed before a tool is first called. */
export function prerequisitesOf(tool: string, all: Run[]): string[][] {
  const callers = all.filter(({ timeline }) => timeline.trace.calls.some((c) => c.tool === tool));
  // A run may have failed because it skipped the sign-in.
  const sound = callers.filter(({ failed }) => !failed);
  const runs = (sound.length >= RULE_SUBJECTS ? sound : callers).map(({ timeline }) => {
    const { calls } = timeline.trace;
    const { at } = calls.find((call) => call.tool === tool)!;
    return new Set(calls.filter((call) => call.at < at && hasSucceeded(call)).map((c) => c.tool));
  });
  const counts = countTools(runs);
  const ranked = [...counts.keys()].sort((a, b) => counts.get(b)! - counts.get(a)!);
  const isNearlyAlways = (count: number) => count >= NEARLY_ALWAYS * runs.length;
  const always = ranked.filter((other) => isNearlyAlways(counts.get(other)!));
  const prerequisites = always.slice(0, MOST_PREREQUISITES).map((other) => [other]);

  // There may be several ways to sign in, of which each run takes one.
  const others = ranked.slice(always.length, always.length + MOST_PREREQUISITES);
  for (const first of others) {
    const ways = [first];
    let rest = runs.filter((before) => !before.has(first));
    for (const way of others) {
      const without = rest.filter((before) => !before.has(way));
      if (rest.length - without.length < EXCLUSIVE * counts.get(way)!) continue;
      if (ways.push(way) > MOST_WAYS) break;
      rest = without;
      if (isNearlyAlways(runs.length - rest.length)) return [...prerequisites, ways.sort()].sort();
    }
  }
  return prerequisites.sort();
}

function countTools(runs: Set<string>[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const tools of runs) for (const tool of tools) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  return counts;
}
