import { keyOf } from '../model/step.js';
import type { ChainLink } from '../model/step.js';
import type { Likeness } from '../recall/likeness.js';
import { ridgeWeights } from '../recall/ridge.js';
import type { Moment } from './moments.js';
import { visitsOf } from './progress.js';

// Two moments with the same latest step are alike by
// `exp(REQUEST × (likeness of the requests - 1) + STEPS × (cosine of the sets of steps - 1))`.
const REQUEST = 1.5;
const STEPS = 1.2;
const RIDGE = 0.3;
/**
 * The kernel is only an estimate, so moments at nearly the same point count for at most this many
 * runs together, each in proportion. The kernel to the power `SAME_POINT` says how nearly.
 */
const MOST_RUNS = 20;
const SAME_POINT = 8;
/**
 * Ridge weights fall short of 1 by as much as the present differs from every moment, however many
 * agree. The moments vote on what is left, and a way that nobody has gone yet gets this many votes.
 */
const VOTES_FOR_UNSEEN = 2;
/** More gain nothing, and the time grows with their cube. */
const MOST_MOMENTS = 48;

export interface WeighedMoment {
  moment: Moment;
  /** Its steps to come, less those at their start that this run has taken already. */
  rest: ChainLink[];
  /** The chance that this run goes on as that one did. Single weights can be negative. */
  weight: number;
  /** The kernel between it and the present moment. */
  toPresent: number;
}

type Example = Omit<WeighedMoment, 'weight'>;

function kernel(requests: number, a: Set<string>, b: Set<string>): number {
  let shared = 0;
  for (const step of a) shared += Number(b.has(step));
  const steps = a.size + b.size === 0 ? 1 : shared / Math.sqrt(a.size * b.size);
  return Math.exp(REQUEST * (requests - 1) + STEPS * (steps - 1));
}

function restOf({ rest, taken: takenThen }: Moment, taken: Set<string>): ChainLink[] {
  const first = rest.findIndex((link) => {
    const [visit] = visitsOf([link]);
    return !taken.has(visit!) || takenThen.has(visit!);
  });
  return first === -1 ? [] : rest.slice(first);
}

/**
 * A named subject counts once, by their nearest moment. One who keeps going a way that nobody else
 * goes, while others agree on another, does not count at all.
 */
function limitSubjects(nearestFirst: Example[]): Example[] {
  const firsts = new Map<string, Moment>();
  const insistent = new Set<string>();
  const counted = nearestFirst.filter(({ moment }) => {
    const { subjectId } = moment;
    if (subjectId === undefined) return true;

    const first = firsts.get(subjectId);
    if (!first) firsts.set(subjectId, moment);
    if (moment.isOneSubjectsHabit || (first && first.reasonlet !== moment.reasonlet)) {
      insistent.add(subjectId);
    }
    return !first;
  });
  if (insistent.size === 0) return counted;

  const nextOf = ({ rest }: Example) => rest[0] && keyOf(rest[0]);
  const runs = new Map<string | undefined, number>();
  for (const example of counted) {
    runs.set(nextOf(example), (runs.get(nextOf(example)) ?? 0) + example.moment.runs);
  }
  const othersAgree = Math.max(...runs.values()) >= 2;
  const isOverruled = (example: Example) =>
    othersAgree && insistent.has(example.moment.subjectId!) && runs.get(nextOf(example))! < 2;
  return counted.filter((example) => !isOverruled(example));
}

/** Weighs moments against each other, for a run that has `taken` these steps, from `visitsOf`. */
export function weighMoments(
  moments: Moment[],
  taken: Set<string>,
  { toQuestion, between }: Likeness,
): WeighedMoment[] {
  const all = moments.map((moment) => ({
    moment,
    rest: restOf(moment, taken),
    toPresent: kernel(toQuestion[moment.cue]!, moment.taken, taken),
  }));
  const examples = limitSubjects(all.sort((a, b) => b.toPresent - a.toPresent)).slice(
    0,
    MOST_MOMENTS,
  );

  const size = examples.length;
  const gram = new Float64Array(size * size);
  const runsAtPoint = examples.map(({ moment }) => moment.runs);
  examples.forEach(({ moment: a }, row) => {
    for (let column = 0; column < row; column++) {
      const b = examples[column]!.moment;
      const pair = Math.max(a.cue, b.cue) * toQuestion.length + Math.min(a.cue, b.cue);
      const alike = kernel(a.cue === b.cue ? 1 : between[pair]!, a.taken, b.taken);
      gram[row * size + column] = alike;
      runsAtPoint[row]! += b.runs * alike ** SAME_POINT;
      runsAtPoint[column]! += a.runs * alike ** SAME_POINT;
    }
  });

  // A moment that stands for more runs is less likely to be chance, so its ridge is smaller.
  const ridges = examples.map(
    ({ moment }, row) => (RIDGE / moment.runs) * Math.max(1, runsAtPoint[row]! / MOST_RUNS),
  );
  const least = Math.min(...ridges);
  ridges.forEach((ridge, row) => (gram[row * size + row] = 1 + ridge - least));

  const weights = ridgeWeights(
    (row, column) => gram[row * size + column]!,
    examples.map(({ toPresent }) => toPresent),
    least,
  );
  const left = Math.max(0, 1 - sum(weights));
  const votes = examples.map(({ moment, toPresent }) => moment.runs * toPresent ** 2);
  const allVotes = sum(votes) + VOTES_FOR_UNSEEN;
  return examples.map((example, index) => ({
    ...example,
    weight: weights[index]! + (left * votes[index]!) / allVotes,
  }));
}

function sum(values: Iterable<number>): number {
  return [...values].reduce((total, value) => total + value, 0);
}
