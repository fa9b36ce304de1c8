import type { GroupName } from '../run-record.js';
import type { Figure } from './impact.types.js';
import { addSums, meanDifference, NO_RUNS, smoothed } from './intervals.js';
import type { Sample, Sums } from './intervals.js';

/** The chance that a report ever gives a wrong verdict. */
export const ALPHA = 0.05;

/** The success of all runs, where those without a verdict all failed, or all succeeded. */
type SuccessBound = 'successAtLeast' | 'successAtMost';

/** The runs of one group under one `holdout`, with their sums for some measures. */
export type Stratum<Measure extends string = SuccessBound> = Record<Measure, Sums> & {
  group: GroupName;
  holdout: number;
};

/** What a store adds up. */
export interface Totals extends Stratum<Figure | SuccessBound> {
  /** Absent for the whole period. */
  week?: Date;
  runs: number;
  errored: number;
  adviceGiven: number;
  adviceFollowed: number;
}

export function isCompared({ holdout }: { holdout: number }): boolean {
  return holdout > 0 && holdout < 1;
}

/**
 * A run counts by its chance of having been in the other group ("overlap weights"). Both groups then
 * hold each `holdout` in the same proportion, so a change of it is not mistaken for an effect.
 */
function weightOf({ group, holdout }: Stratum<never>): number {
  if (!isCompared({ holdout })) return 1;
  return group === 'withMemory' ? holdout : 1 - holdout;
}

export function sampleOf<Measure extends string>(
  strata: Stratum<NoInfer<Measure>>[],
  group: GroupName,
  measure: Measure,
): Sample {
  return strata
    .filter((each) => each.group === group)
    .reduce((sample, each) => addSums(sample, each[measure], weightOf(each)), NO_RUNS);
}

/**
 * Where the difference in success lies, whatever became of the runs without a verdict: the low end
 * counts each of them against memory, and the high end for it.
 */
export function successRange(strata: Stratum[], alpha: number) {
  const difference = (withMemory: SuccessBound, without: SuccessBound) =>
    meanDifference(
      smoothed(sampleOf(strata, 'withMemory', withMemory)),
      smoothed(sampleOf(strata, 'without', without)),
      alpha,
    );
  return {
    low: Math.max(-1, difference('successAtLeast', 'successAtMost').low),
    high: Math.min(1, difference('successAtMost', 'successAtLeast').high),
  };
}
