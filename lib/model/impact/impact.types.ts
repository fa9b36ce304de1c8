import type { Interval } from './intervals.js';

export const FIGURES = [
  'successRate',
  'modelCalls',
  'toolCalls',
  'prefetchedCalls',
  'heldCalls',
  'toolErrors',
  'tokens',
  'durationMs',
] as const;
export type Figure = (typeof FIGURES)[number];

export interface ImpactQuery {
  /** Leave the key out for every scope. */
  scope?: string;
  /** Runs that began at this time or later. */
  since?: Date;
  /** Runs that began before this time. */
  until?: Date;
  /** Only the runs of this agent. */
  source?: string;
}

/** Each figure is a mean over the judged runs that have it, and null if none has. */
export interface ImpactGroup extends Record<Figure, number | null> {
  runs: number;
  /** Runs that an error of the provider or the host ended without a verdict. */
  errored: number;
  /** Other runs without a verdict: still open, aborted, or not decided by the judge. */
  unjudged: number;
  /** Model calls for which memory had a tool to advise, and those that went on to call it. */
  advice: { given: number; followed: number };
}

export interface ImpactGroups {
  withMemory: ImpactGroup;
  without: ImpactGroup;
}

/** The runs that could have been drawn into either group. */
export interface ImpactComparison extends ImpactGroups {
  /** Follows `successRate` alone, and holds whatever became of the runs without a verdict. */
  verdict: 'helps' | 'hurts' | 'unclear';
  /**
   * `withMemory` less `without`, and null where a group has too few runs. Each estimate is over the
   * judged runs. The interval of `successRate` also covers every outcome of the others.
   */
  difference: Record<Figure, Interval | null>;
}

export interface ImpactWeek extends ImpactComparison {
  /** A Monday, at midnight UTC. */
  start: Date;
}

export interface Impact extends ImpactComparison {
  /** The result in one sentence. */
  summary: string;
  /**
   * While it is unclear: how many more runs would show a difference of five points, four times in
   * five. 0 if the difference is known to be smaller, and null if too many runs lack a verdict.
   */
  runsNeeded: number | null;
  /** Each week that has runs to compare, oldest first. Their intervals hold all together. */
  weeks: ImpactWeek[];
  /** Runs with no holdout (`withMemory`) and in shadow mode (`without`). */
  notCompared: ImpactGroups;
}
