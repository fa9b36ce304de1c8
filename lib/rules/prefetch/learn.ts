import { candidatesOf } from './candidates.js';
import type { Candidate } from './candidates.js';
import { discoverRules, LEAST_SUBJECTS } from './discover.js';
import type { Run } from './discover.js';
import { featuresOf, situationAt } from './features.js';
import type { Situation } from './features.js';
import { fit, predictorOf, T } from './logistic.js';
import type { LookUpFacts } from './observe.js';
import type { LearnedPrefetch, PrefetchRule } from './prefetch-rule.js';
import { prerequisitesOf, readyAt } from './prerequisites.js';
import { Timeline, toName } from './timeline.js';
import type { Name } from './timeline.js';

const WINDOW = { unassisted: 200, assisted: 60 };
const RUNS_OF_A_SUBJECT = 3;

export interface LookUpSample {
  subjectId?: string;
  success?: boolean;
  facts: LookUpFacts;
}

/**
 * The samples that learning reads, of those given newest first. Runs with prefetched calls have a
 * window of their own, so that they cannot push out the few that show whether a look-up is used.
 */
export function lookUpWindow<Sample extends LookUpSample>(samples: Sample[]): Sample[] {
  const room = { ...WINDOW };
  const taken = new Map<string, number>();
  return samples.filter(({ subjectId, facts }) => {
    const kind = facts.calls.some(({ prefetched }) => prefetched) ? 'assisted' : 'unassisted';
    if (subjectId !== undefined) {
      const key = `${kind} ${subjectId}`;
      taken.set(key, (taken.get(key) ?? 0) + 1);
      if (taken.get(key)! > RUNS_OF_A_SUBJECT) return false;
    }
    return room[kind]-- > 0;
  });
}

/** Takes the samples newest first. `textOf` gives the text of a hash that enough subjects share. */
export function learnLookUps(
  samples: LookUpSample[],
  textOf: (hash: string) => string | undefined,
): LearnedPrefetch[] {
  const runs = toRuns(lookUpWindow(samples), textOf);
  const situations = new Map(runs.map((run) => [run, [] as Situation[]]));
  return discoverRules(runs).flatMap((found) => {
    const evidence = runs.filter(({ timeline }) =>
      timeline.trace.calls.every(({ tool, prefetched }) => !prefetched || tool !== found.tool),
    );
    const after = prerequisitesOf(
      found.tool,
      evidence.map(({ timeline }) => timeline.trace),
    );
    const rule = after.length > 0 ? { ...found, after } : found;
    return weigh(rule, evidence, situations) ?? [];
  });
}

/** Reads only the names that enough subjects share, since any other may be somebody's data. */
function toRuns(samples: LookUpSample[], textOf: (hash: string) => string | undefined): Run[] {
  const subjects = samples.map(({ subjectId }, index) =>
    subjectId === undefined ? index : samples.findIndex((other) => other.subjectId === subjectId),
  );
  const sharers = new Map<string, Set<number>>();
  for (const [index, { facts }] of samples.entries()) {
    for (const hash of facts.names) {
      const known = sharers.get(hash);
      if (!known) sharers.set(hash, new Set([subjects[index]!]));
      else if (known.size < LEAST_SUBJECTS) known.add(subjects[index]!);
    }
  }
  const names = new Map<string, Name>();
  for (const [hash, { size }] of sharers) {
    const text = size >= LEAST_SUBJECTS ? textOf(hash) : undefined;
    if (text !== undefined) names.set(hash, toName(text));
  }
  return samples.map(({ facts }, index) => ({
    timeline: new Timeline(
      facts,
      facts.names.map((hash) => names.get(hash)),
    ),
    subject: subjects[index]!,
  }));
}

interface Chance {
  run: Run;
  candidate: Candidate;
  moment: number;
  isPositive: boolean;
}

function weigh(
  rule: PrefetchRule,
  runs: Run[],
  situations: Map<Run, Situation[]>,
): LearnedPrefetch | undefined {
  const find = candidatesOf(rule);
  const chances: Chance[] = [];
  const subjects = new Set<number>();
  for (const run of runs) {
    const { trace } = run.timeline;
    const ready = readyAt(trace, rule.after);
    if (ready >= trace.responses) continue;
    for (const candidate of find(run.timeline)) {
      const last = candidate.made?.at ?? trace.responses - 1;
      for (let moment = Math.max(ready, candidate.since); moment <= last; moment++) {
        const isPositive = candidate.made !== undefined && last - moment <= T.horizon;
        if (isPositive) subjects.add(run.subject);
        chances.push({ run, candidate, moment, isPositive });
      }
    }
  }
  if (subjects.size < LEAST_SUBJECTS) return undefined;

  const positives = chances.filter(({ isPositive }) => isPositive).length;
  const every = [chances.length - positives, positives].map((count) =>
    Math.max(1, count / (T.examples / 2)),
  );
  const due = [0, 0];
  const examples = chances
    .filter(({ isPositive }) => {
      const kind = Number(isPositive);
      if (++due[kind]! < every[kind]!) return false;
      due[kind]! -= every[kind]!;
      return true;
    })
    .map(({ run, candidate, moment, isPositive }) => {
      const situation = (situations.get(run)![moment] ??= situationAt(run.timeline, moment));
      const others = [
        ...situation.steps,
        ...featuresOf(run.timeline, rule.tool, candidate, situation),
      ];
      const weight = every[Number(isPositive)]! / every[1]!;
      return {
        words: situation.words,
        others,
        isPositive,
        weight,
        subject: run.subject,
        candidate,
      };
    })
    .sort((a, b) => a.subject - b.subject);
  const model = fit(examples, LEAST_SUBJECTS);
  const predict = predictorOf(model);
  const fired = new Set(
    examples.filter((example) => predict(example) >= T.threshold).map(({ candidate }) => candidate),
  );
  const used = [...fired].filter(({ made }) => made).length;
  if (used < LEAST_SUBJECTS) return undefined;
  return { ...rule, evidence: { lookUps: fired.size, used, subjects: subjects.size, model } };
}
