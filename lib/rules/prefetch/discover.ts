import { setImmediate } from 'node:timers/promises';
import { MOST_ARGUMENTS } from '../../model/argument-source.js';
import type { ArgumentSource } from '../../model/argument-source.js';
import { RULE_SUBJECTS } from '../../model/rule.js';
import type { PrefetchSpec } from '../../model/rule.js';
import { belongTogether } from './candidates.js';
import type { Run } from './runs.js';
import type { Occurrence, Timeline } from './timeline.js';
import { sourceNamed } from './trace.js';
import type { TracedCall } from './trace.js';

const MOST_RULES_PER_TOOL = 5;
/** Bounds the combinations of sources that are tried for one call. */
const MOST_EXPLANATIONS = 24;

interface Explanation {
  arguments: { name: string; source: string; isNumber: boolean }[];
  /** The calls that it explains, each with its subject. */
  calls: Map<TracedCall, number>;
  /** How many values it had to choose from, summed over the calls. */
  choices: number;
}

/** For each tool, the few ways to find its arguments that explain most of the agent's own calls. */
export async function discoverRules(runs: Run[]): Promise<Map<string, PrefetchSpec[]>> {
  const byTool = new Map<string, Map<string, Explanation>>();
  for (const { timeline, subject } of runs) {
    await setImmediate();
    const sources = sourcesOfArguments(timeline);
    for (const call of timeline.trace.calls) {
      if (call.prefetched || call.outcome === 'failed') continue;
      if (!byTool.has(call.tool)) byTool.set(call.tool, new Map());
      const known = byTool.get(call.tool)!;
      const input = call.input
        .map(([name, value, type]) => ({ name: timeline.names[name]?.text ?? '', value, type }))
        .sort((a, b) => (a.name < b.name ? -1 : 1));
      if (input.length > MOST_ARGUMENTS || input.some(({ name }) => !name)) continue;

      const values = input.map(({ value }) => value);
      for (const occurrences of explain(timeline, call, values, sources)) {
        const key = input
          .map(({ name, type }, at) => name + type + occurrences[at]!.source.hash)
          .join();
        if (!known.has(key)) {
          const given = input.map(({ name, type }, at) => ({
            name,
            source: occurrences[at]!.source.text,
            isNumber: type === 1,
          }));
          known.set(key, { arguments: given, calls: new Map(), choices: 0 });
        }
        const explanation = known.get(key)!;
        if (explanation.calls.has(call)) continue;
        explanation.calls.set(call, subject);
        for (const { among } of occurrences) explanation.choices += among;
      }
    }
  }
  const rules = new Map<string, PrefetchSpec[]>();
  for (const [tool, known] of byTool) {
    const chosen = cover([...known.values()]).map((explanation) => toRule(tool, explanation));
    if (chosen.length > 0) rules.set(tool, chosen);
  }
  return rules;
}

/** For each value that was passed to a tool, the names of the sources that had it. */
function sourcesOfArguments({ trace, names }: Timeline): Map<number, Set<string>> {
  const sources = new Map<number, Set<string>>();
  for (const { input } of trace.calls) for (const [, value] of input) sources.set(value, new Set());
  const add = (source: number, value: number) => {
    if (names[source]) sources.get(value)?.add(names[source].text);
  };
  for (const [source, value] of trace.constants) add(source, value);
  for (const { tokens } of trace.messages) for (const [source, value] of tokens) add(source, value);
  for (const { columns } of trace.calls) {
    for (const column of columns) {
      for (let at = 1; at < column.length; at++) add(column[0], column[at]!);
    }
  }
  return sources;
}

function explain(
  timeline: Timeline,
  call: TracedCall,
  values: number[],
  sources: Map<number, Set<string>>,
): Occurrence[][] {
  let explanations: Occurrence[][] = [[]];
  for (const value of values) {
    const found = [...sources.get(value)!].flatMap((source) =>
      timeline.occurrencesOf(source).filter((at) => at.value === value && at.since <= call.at),
    );
    explanations = explanations
      .flatMap((chosen) =>
        found
          .filter((next) => chosen.every((other) => belongTogether(other, next)))
          .map((next) => [...chosen, next]),
      )
      .slice(0, MOST_EXPLANATIONS);
  }
  return explanations;
}

/** Greedy set cover. Of two that explain as much, the one with fewer values to choose from wins. */
function cover(explanations: Explanation[]): Explanation[] {
  const chosen: Explanation[] = [];
  const covered = new Set<TracedCall>();
  const gainOf = ({ calls, choices }: Explanation) => {
    const added = [...calls].filter(([call]) => !covered.has(call));
    if (new Set(added.map(([, subject]) => subject)).size < RULE_SUBJECTS) return 0;
    return added.length / (1 + choices / calls.size) ** 0.1;
  };
  let open = explanations.filter(({ calls }) => calls.size >= RULE_SUBJECTS);
  while (chosen.length < MOST_RULES_PER_TOOL) {
    const gains = open.map((explanation) => ({ explanation, gain: gainOf(explanation) }));
    open = gains
      .filter(({ gain }) => gain > 0)
      .sort((a, b) => b.gain - a.gain)
      .map(({ explanation }) => explanation);
    const best = open.shift();
    if (!best) break;
    chosen.push(best);
    for (const call of best.calls.keys()) covered.add(call);
  }
  return chosen;
}

function toRule(tool: string, explanation: Explanation): PrefetchSpec {
  const sources = explanation.arguments.map(
    ({ name, source, isNumber }): [string, ArgumentSource] => {
      const named = sourceNamed(source);
      return [name, isNumber && named.from !== 'constant' ? { ...named, type: 'number' } : named];
    },
  );
  return { kind: 'prefetch', tool, arguments: Object.fromEntries(sources) };
}
