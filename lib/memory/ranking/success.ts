import type { Metrics, RecentVerdict } from '../../model/reasonlet.js';
import type { CandidateVersion } from '../../store/store.types.js';
import type { Weights } from './ranking.options.js';

/** The strain at which a procedure is as likely broken as not. */
const BREAKING_STRAIN = 4;

function weightedRate(metrics: Metrics, prior: number, { agentWeight, priorRuns }: Weights) {
  const { runs, successes, judgedRuns, judgedSuccesses } = metrics;
  const weightedSuccesses = judgedSuccesses + agentWeight * (successes - judgedSuccesses);
  const weightedRuns = judgedRuns + agentWeight * (runs - judgedRuns);
  return (weightedSuccesses + priorRuns * prior) / (weightedRuns + priorRuns);
}

export function successRate({ metrics, parent }: CandidateVersion, weights: Weights): number {
  const parentRate = parent ? weightedRate(parent.metrics, weights.prior, weights) : 0;
  return weightedRate(metrics, Math.max(weights.prior, parentRate), weights);
}

/** Each failure adds one and each success takes off two, so only a cluster of failures builds up. */
function strainOf(recentVerdicts: RecentVerdict[]): number {
  return recentVerdicts.reduceRight(
    (strain, { success }) => Math.max(0, strain + (success ? -2 : 1)),
    0,
  );
}

export function expectedSuccess(rate: number, recentVerdicts: RecentVerdict[]): number {
  return rate / (1 + (strainOf(recentVerdicts) / BREAKING_STRAIN) ** 4);
}
