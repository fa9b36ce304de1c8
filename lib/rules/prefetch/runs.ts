import { RULE_SUBJECTS } from '../../model/rule.js';
import type { Sample } from '../samples.js';
import { Timeline, toName } from './timeline.js';
import type { Name } from './timeline.js';
import type { Trace } from './trace.js';

/** A sample, ready to learn from. */
export interface Run {
  timeline: Timeline;
  /** The same for all runs of a subject. */
  subject: number;
  failed: boolean;
}

/** Reads only the names that enough subjects share, since any other may be somebody's data. */
export function toRuns(
  samples: Sample<Trace>[],
  textOf: (hash: string) => string | undefined,
): Run[] {
  const numbers = new Map<unknown, number>();
  const numberOf = (key: unknown) => numbers.get(key) ?? numbers.set(key, numbers.size).get(key)!;
  const subjects = samples.map((sample) => numberOf(sample.subjectId ?? sample));

  const sharers = new Map<string, Set<number>>();
  for (const [index, { facts }] of samples.entries()) {
    for (const hash of facts.names) {
      const known = sharers.get(hash);
      if (!known) sharers.set(hash, new Set([subjects[index]!]));
      else if (known.size < RULE_SUBJECTS) known.add(subjects[index]!);
    }
  }
  const names = new Map<string, Name>();
  for (const [hash, { size }] of sharers) {
    const text = size >= RULE_SUBJECTS ? textOf(hash) : undefined;
    if (text !== undefined) names.set(hash, toName(text));
  }

  return samples.map(({ success, facts }, index) => ({
    timeline: new Timeline(
      facts,
      facts.names.map((hash) => names.get(hash)),
    ),
    subject: subjects[index]!,
    failed: success === false,
  }));
}
