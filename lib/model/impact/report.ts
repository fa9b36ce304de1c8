import type { GroupName } from '../run-record.js';
import { FIGURES } from './impact.types.js';
import type { Figure, Impact, ImpactComparison, ImpactGroup } from './impact.types.js';
import { meanDifference } from './intervals.js';
import type { Interval } from './intervals.js';
import { runsNeeded } from './runs-needed.js';
import { summarize } from './summary.js';
import { ALPHA, isCompared, sampleOf, successRange } from './totals.js';
import type { Totals } from './totals.js';

export function toImpact(totals: Totals[]): Impact {
  const overall = totals.filter(({ week }) => !week);
  const compared = overall.filter(isCompared);
  const uncompared = overall.filter((each) => !isCompared(each));
  const weeks = byWeek(totals.filter(isCompared));
  const comparison = compare(compared, ALPHA);
  const isOpen = comparison.verdict === 'unclear' && comparison.difference.successRate !== null;
  const report = {
    ...comparison,
    runsNeeded: isOpen ? runsNeeded(compared, slowestHoldout(weeks.at(-1)!.totals)) : null,
    // The weeks share one alpha, or some week of a long period would get a verdict by chance.
    weeks: weeks.map((week) => ({
      start: week.start,
      ...compare(week.totals, ALPHA / weeks.length),
    })),
    notCompared: {
      withMemory: toGroup(uncompared, 'withMemory'),
      without: toGroup(uncompared, 'without'),
    },
  };
  return { ...report, summary: summarize(report) };
}

export function forEachFigure<T>(get: (figure: Figure) => T): Record<Figure, T> {
  return Object.fromEntries(FIGURES.map((figure) => [figure, get(figure)])) as Record<Figure, T>;
}

function toGroup(totals: Totals[], group: GroupName): ImpactGroup {
  const count = (get: (each: Totals) => number) =>
    totals.reduce((sum, each) => sum + (each.group === group ? get(each) : 0), 0);
  return {
    runs: count(({ runs }) => runs),
    errored: count(({ errored }) => errored),
    unjudged: count(({ runs, errored, successRate }) => runs - errored - successRate.n),
    ...forEachFigure((figure) => {
      const { n, y } = sampleOf(totals, group, figure);
      return n === 0 ? null : y / n;
    }),
    advice: {
      given: count(({ adviceGiven }) => adviceGiven),
      followed: count(({ adviceFollowed }) => adviceFollowed),
    },
  };
}

function compare(totals: Totals[], alpha: number): ImpactComparison {
  const difference = forEachFigure((figure) => differenceIn(figure, totals, alpha));
  const { low = 0, high = 0 } = difference.successRate ?? {};
  return {
    withMemory: toGroup(totals, 'withMemory'),
    without: toGroup(totals, 'without'),
    verdict: low > 0 ? 'helps' : high < 0 ? 'hurts' : 'unclear',
    difference,
  };
}

function differenceIn(figure: Figure, totals: Totals[], alpha: number): Interval | null {
  const withMemory = sampleOf(totals, 'withMemory', figure);
  const without = sampleOf(totals, 'without', figure);
  if (withMemory.runs === 0 || without.runs === 0) return null;
  const interval = meanDifference(withMemory, without, alpha);
  if (figure === 'successRate') return { ...interval, ...successRange(totals, alpha) };
  return Number.isFinite(interval.high) ? interval : null;
}

function byWeek(totals: Totals[]): { start: Date; totals: Totals[] }[] {
  const weeks = new Map<number, Totals[]>();
  for (const each of totals) {
    const start = each.week?.getTime();
    if (start === undefined) continue;
    if (!weeks.has(start)) weeks.set(start, []);
    weeks.get(start)!.push(each);
  }
  return [...weeks]
    .sort(([a], [b]) => a - b)
    .map(([start, ofWeek]) => ({ start: new Date(start), totals: ofWeek }));
}

/** A week may have had several. The one farthest from a half takes the most runs. */
function slowestHoldout(totals: Totals[]): number {
  return totals
    .map(({ holdout }) => holdout)
    .reduce((a, b) => (Math.abs(a - 0.5) >= Math.abs(b - 0.5) ? a : b));
}
