import type { ArgumentSource } from '../../model/argument-source.js';
import type { PrefetchSpec } from '../../model/rule.js';
import { toName } from './timeline.js';
import type { Occurrence, Timeline } from './timeline.js';
import { sourceName } from './trace.js';
import type { TracedCall } from './trace.js';

/** Bounds the combinations of a rule's arguments in one conversation. */
const MOST_CANDIDATES = 64;

/** A look-up that a rule could make. */
export interface Candidate {
  /** Where each argument comes from, in the order of `argumentsOf`. */
  occurrences: Occurrence[];
  /** The first moment at which all of them were at hand. */
  since: number;
  /** The first call with these arguments. */
  made: TracedCall | undefined;
}

/** In the order of their names, since a model tells them by their place and jsonb reorders keys. */
export function argumentsOf(rule: PrefetchSpec): [string, ArgumentSource][] {
  return Object.entries(rule.arguments).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Gives a function that finds a rule's look-ups in a conversation, each once. */
export function candidatesOf(rule: PrefetchSpec): (timeline: Timeline) => Candidate[] {
  const sources = argumentsOf(rule).map(([argument, source]) => {
    const name = sourceName(source);
    const unused = { source: toName(name), value: -1, since: 0, position: 0, among: 1 };
    const isConstant = source.from === 'constant';
    // A call that leaves an argument out is the same as one that passes `null`.
    const isNull = isConstant && source.value === null;
    return { argument, name, isNull, otherwise: isConstant ? [unused] : [] };
  });

  return (timeline) => {
    let combinations: Occurrence[][] = [[]];
    for (const { name, otherwise } of sources) {
      const found = timeline.occurrencesOf(name);
      combinations = extend(combinations, found.length > 0 ? found : otherwise);
    }
    if (combinations.length === 0) return [];

    const calls = timeline.trace.calls
      .filter(({ tool }) => tool === rule.tool)
      .map((call) => ({ call, values: sources.map((s) => timeline.valueOf(call, s.argument)) }));
    const candidates = new Map<string, Candidate>();
    for (const occurrences of combinations) {
      const key = occurrences.map(({ value }) => value).join();
      const since = Math.max(0, ...occurrences.map((occurrence) => occurrence.since));
      if (since >= (candidates.get(key)?.since ?? Infinity)) continue;
      const made = calls.find(({ values }) =>
        values.every(
          (value, at) => value === occurrences[at]!.value || (!value && sources[at]!.isNull),
        ),
      );
      candidates.set(key, { occurrences, since, made: made?.call });
    }
    return [...candidates.values()];
  };
}

function extend(combinations: Occurrence[][], occurrences: Occurrence[]): Occurrence[][] {
  const extended: Occurrence[][] = [];
  for (const chosen of combinations) {
    for (const next of occurrences) {
      if (chosen.every((other) => belongTogether(other, next))) extended.push([...chosen, next]);
    }
  }
  return extended.slice(-MOST_CANDIDATES);
}

/**
 * Arguments from one tool come from one call of it, and those from one list from one element. Two
 * tokens of one shape are different ones in the same message.
 */
export function belongTogether(a: Occurrence, b: Occurrence): boolean {
  if (a.before && a.source.text === b.source.text)
    return a.since === b.since && a.value !== b.value;
  if (!a.call || a.call.tool !== b.call?.tool) return true;
  return a.call === b.call && (a.source.list !== b.source.list || a.position === b.position);
}

/** A rule from a playbook has no model to choose among the tokens of a message. */
export function isUnambiguous({ occurrences }: Candidate): boolean {
  return occurrences.every(({ before, among }) => !before || among === 1);
}
