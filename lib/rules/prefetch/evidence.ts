import { RULE_SUBJECTS } from '../../model/rule.js';
import type { PrefetchSpec } from '../../model/rule.js';
import { candidatesOf, isUnambiguous } from './candidates.js';
import type { Candidate } from './candidates.js';
import { featuresOf } from './features.js';
import type { Features } from './features.js';
import { fit, predictorOf } from './model.js';
import type { Model } from './model.js';
import { readyAt } from './prerequisites.js';
import type { Run } from './runs.js';

/**
 * A look-up is made if the agent is at least this likely to make it soon. One that is further off
 * waits, and is then judged by more of the conversation.
 */
export const LIKELY = 0.4;
/** Soon is within this many responses. */
const SOON = 5;
/** Of the examples for and against a rule, this many of each are learned from. */
const MOST_EXAMPLES = 1_200;
/** A rule has stopped paying if the agent used it in so few of the latest runs in which it fires. */
const LATEST = { runs: 8, unused: 6, chances: 400 };

export type PrefetchEvidence = {
  /** The runs that had the arguments at hand, and those in which the agent made the look-up. */
  possible: number;
  runs: number;
  subjects: number;
  model: Model;
};

/** A moment at which a look-up could have been made. */
interface Chance {
  run: Run;
  candidate: Candidate;
  moment: number;
  /** The agent made it then or soon after, with no change in between. */
  isPositive: boolean;
}

/** Learns when a rule's look-ups are needed, from runs given newest first, if the rule pays at all. */
export function evidenceFor(
  rule: PrefetchSpec,
  runs: Run[],
  changesNothing: (tool: string) => boolean,
): PrefetchEvidence | undefined {
  const chances = chancesOf(rule, runs, changesNothing);
  const positives = chances.filter(({ isPositive }) => isPositive);
  const negatives = chances.filter(({ isPositive }) => !isPositive);
  const subjects = countSubjects(positives);
  if (subjects < RULE_SUBJECTS) return undefined;

  const featuresAt = ({ run, candidate, moment }: Chance) =>
    featuresOf(run.timeline, rule.tool, candidate, moment);
  const intervalOf = (kind: Chance[]) => Math.max(1, kind.length / MOST_EXAMPLES);
  const examples = [positives, negatives]
    .flatMap((kind) => {
      const weight = intervalOf(kind) / intervalOf(positives);
      return everyNth(kind, intervalOf(kind)).map((chance) => {
        const { run, isPositive } = chance;
        const { words, others } = featuresAt(chance);
        return { words, others, weight, isPositive, run, subject: run.subject };
      });
    })
    .sort((a, b) => a.subject - b.subject);
  const model = fit(examples);

  const predict = predictorOf(model);
  const fires = (features: Features) => predict(features) >= LIKELY;
  const hits = examples.filter((example) => example.isPositive && fires(example));
  if (countSubjects(hits) < RULE_SUBJECTS) return undefined;
  if (hasStoppedPaying(chances, (chance) => fires(featuresAt(chance)))) return undefined;
  return { possible: countRuns(chances), runs: countRuns(positives), subjects, model };
}

/** Whether the agent seldom makes the look-ups that a rule with no model would. */
export function goesUnused(rule: PrefetchSpec, runs: Run[]): boolean {
  const chances = chancesOf(rule, runs, () => true);
  return hasStoppedPaying(chances, ({ candidate }) => isUnambiguous(candidate));
}

function chancesOf(rule: PrefetchSpec, runs: Run[], changesNothing: (tool: string) => boolean) {
  const find = candidatesOf(rule);
  const chances: Chance[] = [];
  for (const run of runs) {
    const { trace } = run.timeline;
    const ready = readyAt(trace, rule.after);
    if (ready >= trace.responses) continue;
    for (const candidate of find(run.timeline)) {
      const { made, since } = candidate;
      const change =
        made &&
        trace.calls.findLast(
          ({ at, tool }) => at < made.at && tool !== rule.tool && !changesNothing(tool),
        );
      const last = made?.at ?? trace.responses - 1;
      for (let moment = Math.max(ready, since); moment <= last; moment++) {
        const isSoon = made !== undefined && made.at - moment < SOON;
        const isPositive = isSoon && moment > (change?.at ?? -1);
        chances.push({ run, candidate, moment, isPositive });
      }
    }
  }
  return chances;
}

/** The model weighs old and new runs alike, so it would take hundreds to notice a change. */
function hasStoppedPaying(chances: Chance[], fires: (chance: Chance) => boolean): boolean {
  const wasUsed = new Map<Run, boolean>();
  for (const chance of chances.slice(0, LATEST.chances)) {
    if (wasUsed.get(chance.run) || !fires(chance)) continue;
    if (!wasUsed.has(chance.run) && wasUsed.size === LATEST.runs) break;
    wasUsed.set(chance.run, chance.candidate.made !== undefined);
  }
  return [...wasUsed.values()].filter((used) => !used).length >= LATEST.unused;
}

function everyNth<T>(items: T[], interval: number): T[] {
  const length = Math.floor(items.length / interval);
  return Array.from({ length }, (_, index) => items[Math.floor(index * interval)]!);
}

function countRuns(chances: Chance[]): number {
  return new Set(chances.map(({ run }) => run)).size;
}

function countSubjects(examples: { run: Run }[]): number {
  return new Set(examples.map(({ run }) => run.subject)).size;
}
