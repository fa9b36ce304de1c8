import type { Metrics, RecentVerdict, TrackRecord } from '../model/reasonlet.js';
import type { CandidateVersion } from '../store/store.types.js';
import type { Weights } from './ranking.options.js';

/** How far ranking lifts the prior towards 1, so that few runs are not taken for bad ones. */
const BENEFIT_OF_THE_DOUBT = 0.8;
/**
 * The strain at which a procedure is as likely broken as not. Each unit about triples the odds. Any
 * lower, and a few wrong matches sideline a sound procedure, which then gets no run to recover.
 */
const BREAKING_STRAIN = 7;
/** A version is new until it has this many runs or failures. */
const TRIAL = { runs: 10, failures: 2 };
/** New versions get their trial when the leading one has failed this often in a row. */
const STUMBLE = 2;

/** What a version's record says of it. */
export interface Outlook {
  version: CandidateVersion;
  successRate: number;
  expectedSuccess: number;
  onTrial: boolean;
  /** It is more likely to fail than to work, and nobody has vouched for it. */
  broken: boolean;
}

type Counts = Pick<Metrics, 'runs' | 'successes' | 'judgedRuns' | 'judgedSuccesses'>;

function weightedRate(counts: Counts, prior: number, { agentWeight, priorRuns }: Weights) {
  const { runs, successes, judgedRuns, judgedSuccesses } = counts;
  const weightedSuccesses = judgedSuccesses + agentWeight * (successes - judgedSuccesses);
  const weightedRuns = judgedRuns + agentWeight * (runs - judgedRuns);
  return (weightedSuccesses + priorRuns * prior) / (weightedRuns + priorRuns);
}

/** The rate of each of `oldestFirst` over all its runs. A later version starts from its parent's. */
function successRatesOf(oldestFirst: CandidateVersion[], weights: Weights): number[] {
  const rates = new Map<string | null, number>();
  return oldestFirst.map(({ reasonlet, metrics, parent }) => {
    const inherited = parent
      ? (rates.get(reasonlet.parentId) ?? weightedRate(parent.metrics, weights.prior, weights))
      : weights.prior;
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

function countsOf(verdicts: RecentVerdict[]): Counts {
  const judged = verdicts.filter((verdict) => verdict.judged);
  const successesIn = (some: RecentVerdict[]) => some.filter(({ success }) => success).length;
  return {
    runs: verdicts.length,
    successes: successesIn(verdicts),
    judgedRuns: judged.length,
    judgedSuccesses: successesIn(judged),
  };
}

function chanceOfSuccess(version: CandidateVersion, prior: number, weights: Weights): number {
  const { metrics, recentVerdicts, hasSurplusRuns } = version;
  const counts = hasSurplusRuns && recentVerdicts.length > 0 ? countsOf(recentVerdicts) : metrics;
  const intact = 1 / (1 + (3 ** strainOf(recentVerdicts) - 1) / 3 ** BREAKING_STRAIN);
  return intact * weightedRate(counts, prior, weights);
}

export function failuresInARow({ recentVerdicts }: TrackRecord): number {
  const latestSuccess = recentVerdicts.findIndex(({ success }) => success);
  return latestSuccess === -1 ? recentVerdicts.length : latestSuccess;
}

function getsTrial(version: CandidateVersion, leader: CandidateVersion): boolean {
  const { runs, successes } = version.metrics;
  const isNew = runs < TRIAL.runs && runs - successes < TRIAL.failures;
  // Failures from before the version existed are just part of the leader's record.
  const ranSince = Number(leader.metrics.lastExecutedAt) > Number(version.reasonlet.createdAt);
  const isLater = versionNumber(version) > versionNumber(leader);
  return isNew && isLater && ranSince && failuresInARow(leader) >= STUMBLE;
}

export function versionNumber({ reasonlet }: Pick<CandidateVersion, 'reasonlet'>): number {
  return Number(reasonlet.version.split('.')[1]);
}

/**
 * The outlook of each version of one lineage. The version that has proven most leads, and gets the
 * benefit of the doubt. The others stay behind it by as much as they have proven less.
 */
export function outlooksOf(versions: CandidateVersion[], weights: Weights): Outlook[] {
  const oldestFirst = versions.toSorted((a, b) => versionNumber(a) - versionNumber(b));
  const hopefulPrior = weights.prior + BENEFIT_OF_THE_DOUBT * (1 - weights.prior);
  const successRates = successRatesOf(oldestFirst, weights);
  const hoped = oldestFirst.map((version) => chanceOfSuccess(version, hopefulPrior, weights));
  const proven = oldestFirst.map((version) => chanceOfSuccess(version, weights.prior, weights));
  const leader = proven.lastIndexOf(Math.max(...proven));

  return oldestFirst.map((version, index) => {
    const onTrial = getsTrial(version, oldestFirst[leader]!);
    const ceiling = hoped[leader]! * (proven[index]! / proven[leader]!);
    return {
      version,
      successRate: successRates[index]!,
      expectedSuccess: onTrial
        ? Math.max(hoped[index]!, hoped[leader]!)
        : Math.min(hoped[index]!, ceiling),
      onTrial,
      broken: hoped[index]! < 0.5 && !version.authored && !version.reasonlet.definitionKey,
    };
  });
}
