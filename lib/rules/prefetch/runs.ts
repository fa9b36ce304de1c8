import { append } from '../../model/group-by.js';
import { RULE_SUBJECTS } from '../../model/rule.js';
import { isImpersonal } from '../../privacy/impersonal-error.js';
import { countSubjects } from '../samples.js';
import type { Sample } from '../samples.js';
import { Timeline, toName } from './timeline.js';
import type { Trace } from './trace.js';

/** A sample, ready to learn from. */
export interface Run {
  timeline: Timeline;
  /** The same for all runs of a subject. */
  subject: number;
  failed: boolean;
}

export function toRuns(
  samples: Sample<Trace>[],
  textOf: (hash: string) => string | undefined,
): Run[] {
  const numbers = new Map<unknown, number>();
  const numberOf = (key: unknown) => numbers.get(key) ?? numbers.set(key, numbers.size).get(key)!;
  const names = sharedNames(samples, textOf);

  return samples.map((sample) => ({
    timeline: new Timeline(
      sample.facts,
      sample.facts.names.map((hash) => names.get(hash)),
    ),
    subject: numberOf(sample.subjectId ?? sample),
    failed: sample.success === false,
  }));
}

/**
 * The names that enough subjects share, by their hashes, since any other may be somebody's data. Runs
 * with no subject may all be one person's, so they vouch only for a path whose words name nobody.
 */
function sharedNames(samples: Sample<Trace>[], textOf: (hash: string) => string | undefined) {
  const sharers = new Map<string, Sample<Trace>[]>();
  for (const sample of samples) {
    for (const hash of sample.facts.names) append(sharers, hash, sample);
  }
  const shared = [...sharers].flatMap(([hash, runs]) => {
    const text = countSubjects(runs) >= RULE_SUBJECTS ? textOf(hash) : undefined;
    return text === undefined ? [] : { hash, name: toName(text), runs };
  });
  const ofTools = new Set([
    ...samples.flatMap(({ facts }) => facts.calls.map(({ tool }) => tool)),
    ...shared.flatMap(({ name: { text } }) => (text.startsWith('["') ? [] : text)),
  ]);
  const isNobodys = ({ name: { path }, runs }: (typeof shared)[number]) =>
    !path ||
    countSubjects(runs.filter(({ subjectId }) => subjectId !== undefined)) >= RULE_SUBJECTS ||
    isImpersonal(path, ofTools);
  return new Map(shared.filter(isNobodys).map(({ hash, name }) => [hash, name]));
}
