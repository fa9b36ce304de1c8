import { groupBy } from '../model/group-by.js';
import { recentStepsOf } from '../model/recent-steps.js';
import { keyOf } from '../model/step.js';
import type { AdvisedStep } from './advice.types.js';
import { visitsOf } from './progress.js';
import type { Progress } from './progress.js';
import type { WeighedMoment } from './weigh-moments.js';

// docs/evaluation.md says how these were chosen.

/** The least chance of a step or a procedure that is advised. */
const LIKELY = 0.66;
/** Runs open with look-ups, where a wrong hint costs little. They act later, or in their last step. */
const OPENING_STEPS = 3;
/** The share that other ways may have beside a step that may act. */
const MOST_DISSENT = 0.05;
/** The request does not tell two ways apart if their nearest runs' kernels have this ratio. */
const AS_NEAR = 0.85;
/** From this kernel on, a run stood at nearly the same point with nearly the same request. */
const CLOSE = 0.65;
/** The chance from which another way counts, if a close run went it and if none did. */
const NOTABLE = { close: 0.01, distant: 0.1 };

/** The moments that went on in one way. */
type Way = WeighedMoment[];

const weightOf = (moments: WeighedMoment[]) => moments.reduce((sum, { weight }) => sum + weight, 0);

const runsOf = (moments: WeighedMoment[]) =>
  moments.reduce((sum, { moment }) => sum + moment.runs, 0);

const nearestOf = (way: Way) => Math.max(...way.map(({ toPresent }) => toPresent));
const isClose = (way: Way) => nearestOf(way) >= CLOSE;
const isNotable = (way: Way) => weightOf(way) >= NOTABLE[isClose(way) ? 'close' : 'distant'];

function isDisputed(way: Way, others: Way[]): boolean {
  const dissent = others.reduce((sum, other) => sum + Math.max(0, weightOf(other)), 0);
  return dissent > MOST_DISSENT * (dissent + weightOf(way));
}

/** Those of `others` that the request does not set apart from `way`, so results must have. */
const asNearAs = (way: Way, others: Way[]) =>
  others.filter((other) => nearestOf(other) >= AS_NEAR * nearestOf(way));

/** Whether similar runs agree on what `agrees` says of each. */
export function agreeOn(
  weighed: WeighedMoment[],
  agrees: (moment: WeighedMoment) => boolean,
): boolean {
  const [way, others] = [weighed.filter(agrees), weighed.filter((moment) => !agrees(moment))];
  const byProcedure = toWays(others, ({ moment }) => moment.reasonlet.id);
  return weightOf(way) >= LIKELY && !isDisputed(way, asNearAs(way, byProcedure));
}

/** Whether the run went back to the user at a point like this one, or ended there. */
export function wentToUser({ moment, rest }: WeighedMoment, { followsResult }: Progress): boolean {
  return rest.length === 0 || moment.then === 'stopped' || (followsResult && moment.followsAnswer);
}

/** Whether similar runs had the user's answer before they went on from here. */
export function waitedForUser(weighed: WeighedMoment[]): boolean {
  return isNotable(
    weighed.filter(({ moment }) => moment.then === 'stopped' || moment.followsAnswer),
  );
}

/**
 * Each step that similar runs made in this very model call, likeliest first, or none if memory is
 * unsure. `matchingIds` are the procedures that match the request.
 */
export function nextSteps(
  weighed: WeighedMoment[],
  progress: Progress,
  matchingIds: ReadonlySet<string>,
): AdvisedStep[] {
  const stopped = weighed.filter((moment) => wentToUser(moment, progress));
  const acting = weighed.filter((moment) => !stopped.includes(moment));
  const [likeliest, ...others] = toWays(acting, ({ rest }) => keyOf(rest[0]!));
  if (!likeliest || weightOf(likeliest) < LIKELY) return [];

  const isLate = progress.path.length >= OPENING_STEPS;
  const isLast = runsOf(likeliest.filter(({ rest }) => rest.length === 1)) > runsOf(likeliest) / 2;
  if (isNotable(stopped) && (isLast || isClose(stopped))) return [];
  if (isLate && isDisputed(likeliest, [stopped, ...others])) return [];
  if (isLast && isDisputed(likeliest, asNearAs(likeliest, others))) return [];
  // Memory cannot tell a yes from a no, so an act after the user's answer is left to the model.
  if ((isLate || isLast) && !progress.followsResult && progress.path.length > 0) return [];

  // Many distant runs can add up too, so one must match the request by itself. One must be known to
  // have acted without asking, and in a round of a loop that this run has yet to make.
  const visits = new Set(visitsOf(progress.path));
  const matches = ({ moment }: WeighedMoment) => matchingIds.has(moment.reasonlet.id);
  const actedUnasked = ({ moment, rest }: WeighedMoment) =>
    moment.then === 'acted' &&
    !moment.followsAnswer &&
    !visits.has(moment.visits.at(-rest.length)!);
  if (!likeliest.some(matches) || !likeliest.some(actedUnasked)) return [];
  return [likeliest, ...others.filter(isNotable)].map(toAdvisedStep);
}

/** Likeliest first. */
function toWays(moments: WeighedMoment[], wayOf: (moment: WeighedMoment) => string): Way[] {
  return [...groupBy(moments, wayOf).values()].sort((a, b) => weightOf(b) - weightOf(a));
}

/** The arguments are those of the procedure that ran last. */
function toAdvisedStep(way: Way): AdvisedStep {
  const { moment, rest } = way.reduce((latest, other) =>
    other.moment.lastSuccessAt > latest.moment.lastSuccessAt ? other : latest,
  );
  const { node, ...step } = rest[0]!;
  return {
    ...step,
    arguments: Object.keys(recentStepsOf(moment.reasonlet)[node]!.arguments),
    confidence: Math.min(weightOf(way), 1),
    runs: Math.round(runsOf(way)),
  };
}
