import type { Metrics, RecentVerdict } from '../../model/reasonlet.js';
import type { CandidateVersion } from '../../store/store.types.js';
import type { Weights } from './ranking.options.js';

/** How far ranking lifts the prior towards 1, so that few runs are not taken for bad ones. */
const BENEFIT_OF_THE_DOUBT = 0.8;
/**
 * Each unit of strain about triples the odds that a procedure is broken, and here they are even.
 * Any lower, and a few wrong matches sideline a sound procedure, which then gets no run to recover.
 */
const BREAKING_STRAIN = 7;
const TRIAL = { runs: 10, failures: 2 };

/** What a version's record says of it. */
export interface Outlook {
  version: CandidateVersion;
  successRate: number;
  expectedSuccess: number;
  onTrial: boolean;
}

function weightedRate(metrics: Metrics, prior: number, { agentWeight, priorRuns }: Weights) {
  const { runs, successes, judgedRuns, judgedSuccesses } = metrics;
  const weightedSuccesses = judgedSuccesses + agentWeight * (successes - judgedSuccesses);
  const weightedRuns = judgedRuns + agentWeight * (runs - judgedRuns);
  return (weightedSuccesses + priorRuns * prior) / (weightedRuns + priorRuns);
}

/** The rate of each of `oldestFirst`. A first version starts from `prior`, a later one from its parent. */
function ratesOf(oldestFirst: CandidateVersion[], prior: number, weights: Weights): number[] {
  const rates = new Map<string | null, number>();
  return oldestFirst.map(({ reasonlet, metrics, parent }) => {
    const inherited = parent
      ? (rates.get(reasonlet.parentId) ?? weightedRate(parent.metrics, prior, weights))
      : prior;
    const rate = weightedRate(metrics, Math.max(weights.prior, inherited), weights);
    rates.set(reasonlet.id, rate);
    return rate;
  });
}

/** Each failure adds one and each success takes off two, so only a cluster of failures builds up. */
function strainOf(recentVerdicts: RecentVerdict[]): number {
  return recentVerdicts.reduceRight(
    (strain, { success }) => Math.max(0, strain + (success ? -2 : 1)),
    0,
  );
}

function chanceIntact(recentVerdicts: RecentVerdict[]): number {
  return 1 / (1 + (3 ** strainOf(recentVerdicts) - 1) / 3 ** BREAKING_STRAIN);
}

function isOnTrial({ runs, successes }: Metrics): boolean {
  return runs < TRIAL.runs && runs - successes < TRIAL.failures;
}

export function versionNumber({ reasonlet }: Pick<CandidateVersion, 'reasonlet'>): number {
  return Number(reasonlet.version.split('.')[1]);
}

/** The outlook of each version of one lineage. One on trial is level with the best older one. */
export function outlooksOf(versions: CandidateVersion[], weights: Weights): Outlook[] {
  const oldestFirst = versions.toSorted((a, b) => versionNumber(a) - versionNumber(b));
  const hopefulPrior = weights.prior + BENEFIT_OF_THE_DOUBT * (1 - weights.prior);
  const rates = ratesOf(oldestFirst, weights.prior, weights);
  const hopefulRates = ratesOf(oldestFirst, hopefulPrior, weights);

  let bestOlder = 0;
  return oldestFirst.map((version, index) => {
    const earned = hopefulRates[index]! * chanceIntact(version.recentVerdicts);
    const onTrial = index > 0 && isOnTrial(version.metrics);
    bestOlder = Math.max(bestOlder, earned);
    const expectedSuccess = onTrial ? bestOlder : earned;
    return { version, successRate: rates[index]!, expectedSuccess, onTrial };
  });
}
