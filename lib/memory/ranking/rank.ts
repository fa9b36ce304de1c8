import type { Candidate } from '../../store/store.types.js';
import type { SimilarityScale } from '../calibration.js';
import type { Evidence, Match } from '../memory.types.js';
import { outlooksOf, versionNumber } from './outlook.js';
import type { Outlook } from './outlook.js';
import type { Weights } from './ranking.options.js';
import { isWordForWord, relevanceOf, similarityOf } from './relevance.js';

/** The least expected success of a healthy procedure. */
const HEALTHY = 2 / 3;

/** Squared, so that healthy procedures differ little and relevance decides among them. */
function riskOf(expectedSuccess: number, { reliabilityWeight }: Weights): number {
  return reliabilityWeight * (1 - expectedSuccess) ** 2;
}

/** All that a healthy record can cost, so that no neighbour overtakes on a better one. */
function bonusOf(candidate: Candidate, scale: SimilarityScale, weights: Weights): number {
  return isWordForWord(candidate, scale) ? riskOf(HEALTHY, weights) : 0;
}

function evidenceOf({ version, onTrial }: Outlook): Evidence {
  const { metrics, recentVerdicts, authored } = version;
  const latestSuccess = recentVerdicts.findIndex(({ success }) => success);
  return {
    recentRuns: recentVerdicts.length,
    recentFailures: recentVerdicts.filter(({ success }) => !success).length,
    failuresInARow: latestSuccess === -1 ? recentVerdicts.length : latestSuccess,
    authored,
    onTrial,
    ...metrics,
  };
}

function matchesOf(candidate: Candidate, scale: SimilarityScale, weights: Weights): Match[] {
  const relevance = relevanceOf(candidate, scale);
  const similarity = similarityOf(candidate, scale);
  const nearestCue = candidate.similarities[0]!;
  const bonus = bonusOf(candidate, scale, weights);

  return outlooksOf(candidate.versions, weights).map((outlook) => {
    const { version, successRate, expectedSuccess } = outlook;
    const reliability = -riskOf(expectedSuccess, weights);
    const wordForWord = expectedSuccess >= HEALTHY ? bonus : 0;
    return {
      reasonlet: version.reasonlet,
      score: {
        total: relevance + reliability + wordForWord,
        relevance,
        reliability,
        wordForWord,
        similarity,
        nearestCue,
        successRate,
        expectedSuccess,
      },
      evidence: evidenceOf(outlook),
    };
  });
}

function bestFirst(a: Match, b: Match): number {
  return (
    b.score.total - a.score.total ||
    versionNumber(b) - versionNumber(a) ||
    a.reasonlet.id.localeCompare(b.reasonlet.id)
  );
}

/** Scores every version of every candidate, best first. docs/ranking.md works an example. */
export function rank(candidates: Candidate[], scale: SimilarityScale, weights: Weights): Match[] {
  return candidates.flatMap((candidate) => matchesOf(candidate, scale, weights)).sort(bestFirst);
}

/** The total that this candidate's nearest cue would earn with a flawless record. */
export function flawlessTotal(
  candidate: Candidate,
  scale: SimilarityScale,
  weights: Weights,
): number {
  return scale.toCloseness(candidate.similarities[0]!) + bonusOf(candidate, scale, weights);
}

export function onePerLineage(matches: Match[]): Match[] {
  const firsts = new Map<string, Match>();
  for (const match of matches) {
    if (!firsts.has(match.reasonlet.lineageId)) firsts.set(match.reasonlet.lineageId, match);
  }
  return [...firsts.values()];
}
