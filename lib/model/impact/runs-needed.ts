import { GROUPS } from '../run-record.js';
import type { GroupName } from '../run-record.js';
import { addSums, describe, NO_RUNS, smoothed, sumsAtRate } from './intervals.js';
import { ALPHA, sampleOf, successRange } from './totals.js';
import type { Stratum, Totals } from './totals.js';

const DIFFERENCE_WORTH_FINDING = 0.05;
/** The normal distribution's 80th percentile, for four chances in five of finding it. */
const Z_OF_POWER = 0.8416;
const MOST_RUNS = 1e9;

/** What further runs are expected to be like. */
interface Forecast {
  holdout: number;
  /** Midway between the groups' success rates. */
  rate: number;
  /** How many runs tell as much as one independent run. */
  designEffect: number;
  shareWithoutVerdict: Record<GroupName, number>;
}

/**
 * How many more runs under `holdout` would give a verdict four times in five, if memory changes
 * success by five points in either direction that is still open. Null if no number would.
 */
export function runsNeeded(totals: Totals[], holdout: number): number | null {
  const { low, high } = successRange(totals, ALPHA);
  const mayHelp = high >= DIFFERENCE_WORTH_FINDING;
  const mayHurt = low <= -DIFFERENCE_WORTH_FINDING;
  if (!mayHelp && !mayHurt) return 0;

  const forecast = forecastFrom(totals, holdout);
  const rangeAfter = (runs: number, better: GroupName) =>
    successRange([...totals, ...unluckyRuns(forecast, runs, better)], ALPHA);
  return fewestRuns(
    (runs) =>
      (!mayHelp || rangeAfter(runs, 'withMemory').low > 0) &&
      (!mayHurt || rangeAfter(runs, 'without').high < 0),
  );
}

function forecastFrom(totals: Totals[], holdout: number): Forecast {
  const judged = smoothed(totals.reduce((all, each) => addSums(all, each.successRate), NO_RUNS));
  const { mean, variance } = describe(judged);
  // Rates nearer to a half vary more and take more runs, so doubt about the rate counts that way.
  const doubt = Math.sqrt(variance) + DIFFERENCE_WORTH_FINDING / 2;
  const shareIn = (group: GroupName) =>
    1 - sampleOf(totals, group, 'successRate').n / sampleOf(totals, group, 'successAtLeast').n;
  return {
    holdout,
    rate: clamp(0.5, mean - doubt, mean + doubt),
    designEffect: Math.max(1, (variance * judged.n) / (mean * (1 - mean))),
    shareWithoutVerdict: { withMemory: shareIn('withMemory'), without: shareIn('without') },
  };
}

/** Further runs that show as little of the five points as one sample in five does. */
function unluckyRuns(forecast: Forecast, runs: number, better: GroupName): Stratum[] {
  const { holdout, rate, designEffect, shareWithoutVerdict } = forecast;
  const variance = (designEffect * rate * (1 - rate)) / (runs * holdout * (1 - holdout));
  const lead = DIFFERENCE_WORTH_FINDING - Z_OF_POWER * Math.sqrt(variance);
  return GROUPS.map((group) => {
    const size = runs * (group === 'without' ? holdout : 1 - holdout);
    const unknown = shareWithoutVerdict[group];
    const succeeded = (1 - unknown) * clamp(rate + (group === better ? lead : -lead) / 2, 0, 1);
    return {
      group,
      holdout,
      successAtLeast: sumsAtRate(size, succeeded, designEffect),
      successAtMost: sumsAtRate(size, succeeded + unknown, designEffect),
    };
  });
}

/** A bisection, rounded up to two digits. */
function fewestRuns(isEnough: (runs: number) => boolean): number | null {
  if (!isEnough(MOST_RUNS)) return null;
  let [tooFew, enough] = [10, MOST_RUNS];
  while (enough > 1.01 * tooFew) {
    const middle = Math.sqrt(tooFew * enough);
    if (isEnough(middle)) enough = middle;
    else tooFew = middle;
  }
  const unit = 10 ** Math.floor(Math.log10(enough) - 1);
  return Math.ceil(enough / unit) * unit;
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
