import { setImmediate } from 'node:timers/promises';
import type { PrefetchSpec } from '../../model/rule.js';
import { windowOf } from '../samples.js';
import type { Sample } from '../samples.js';
import { onePerConversation } from './conversations.js';
import { discoverRules } from './discover.js';
import { evidenceFor, goesUnused } from './evidence.js';
import type { PrefetchEvidence } from './evidence.js';
import { prerequisitesOf } from './prerequisites.js';
import { seemsReadOnly } from './read-only.js';
import { toRuns } from './runs.js';
import type { Trace } from './trace.js';

/**
 * Runs with prefetched calls have a window of their own, so that they cannot push out the few that
 * show whether a look-up is used. They still teach about the other tools.
 */
const WINDOWS = { unaided: 500, aided: 100 };
/** Bounds the time to learn: a window of long runs holds fewer. */
const NAMES_PER_RUN = 40;

type LearnedPrefetch = PrefetchSpec & { evidence: PrefetchEvidence };

/** Takes the samples newest first, and also gives those that it read. */
export async function learnLookUps<S extends Sample<{ trace?: Trace }>>(
  samples: S[],
  textOf: (hash: string) => string | undefined,
  given: PrefetchSpec[] = [],
): Promise<{ lookUps: LearnedPrefetch[]; unused: PrefetchSpec[]; wanted: S[] }> {
  const wanted = windowsOf(samples.filter(({ facts }) => facts.trace));
  const traces = wanted.map((sample) => ({ ...sample, facts: sample.facts.trace! }));
  const runs = toRuns(onePerConversation(traces), textOf);
  const tools = new Set(traces.flatMap(({ facts }) => facts.calls.map(({ tool }) => tool)));
  const readOnly = new Set([...tools].filter(seemsReadOnly));

  const unaidedIn = (tool: string) =>
    runs.filter(({ timeline }) =>
      timeline.trace.calls.every((call) => !call.prefetched || call.tool !== tool),
    );

  const lookUps: LearnedPrefetch[] = [];
  for (const [tool, rules] of await discoverRules(runs)) {
    const unaided = unaidedIn(tool);
    const after = prerequisitesOf(tool, unaided);
    for (const found of rules) {
      await setImmediate();
      const rule = after.length > 0 ? { ...found, after } : found;
      const evidence = evidenceFor(rule, unaided, (other) => readOnly.has(other));
      if (evidence) lookUps.push({ ...rule, evidence });
    }
  }
  const unused = given.filter((rule) => goesUnused(rule, unaidedIn(rule.tool)));
  return { lookUps, unused, wanted };
}

function windowsOf<S extends Sample<{ trace?: Trace }>>(samples: S[]): S[] {
  const isAided = ({ facts }: S) => facts.trace!.calls.some(({ prefetched }) => prefetched);
  const latest = (part: S[], size: number) => {
    let room = size * NAMES_PER_RUN;
    return windowOf(part, size).filter(({ facts }) => (room -= facts.trace!.names.length) >= 0);
  };
  const unaided = samples.filter((sample) => !isAided(sample));
  const both = [
    ...latest(unaided, WINDOWS.unaided),
    ...latest(samples.filter(isAided), WINDOWS.aided),
  ];
  // A subject has no more runs in the two windows than in one.
  const wanted = new Set(windowOf(both, Infinity));
  return samples.filter((sample) => wanted.has(sample));
}
