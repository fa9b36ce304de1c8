import type { Candidate, CandidateVersion } from '../../store/store.types.js';
import type { SimilarityScale } from '../calibration.js';
import type { Evidence, Match } from '../memory.types.js';
import type { Weights } from './ranking.options.js';
import { expectedSuccess, successRate } from './success.js';

/** On the calibrated scale. */
export const DEFAULT_MIN_CLOSENESS = 0.48;

const NEAREST_CUES = 3;

function relevanceOf(similarities: number[], scale: SimilarityScale): number {
  const nearest = similarities.slice(0, NEAREST_CUES);
  return scale.toCloseness(nearest.reduce((sum, value) => sum + value) / nearest.length);
}

function evidenceOf({ metrics, recentVerdicts, authored }: CandidateVersion): Evidence {
  const latestSuccess = recentVerdicts.findIndex(({ success }) => success);
  return {
    ...metrics,
    recentRuns: recentVerdicts.length,
    recentFailures: recentVerdicts.filter(({ success }) => !success).length,
    failuresInARow: latestSuccess === -1 ? recentVerdicts.length : latestSuccess,
    authored,
  };
}

function bestFirst(a: Match, b: Match): number {
  return (
    b.score.total - a.score.total ||
    b.reasonlet.version.localeCompare(a.reasonlet.version, 'en', { numeric: true }) ||
    a.reasonlet.id.localeCompare(b.reasonlet.id)
  );
}

/** Scores every version of every candidate, best first. */
export function rank(candidates: Candidate[], scale: SimilarityScale, weights: Weights): Match[] {
  const matches = candidates.flatMap(({ similarities, versions }) => {
    const relevance = relevanceOf(similarities, scale);
    return versions.map((version): Match => {
      const rate = successRate(version, weights);
      const expected = expectedSuccess(rate, version.recentVerdicts);
      const reliability = weights.reliabilityWeight * Math.log(expected);
      return {
        reasonlet: version.reasonlet,
        score: {
          total: relevance + reliability,
          relevance,
          reliability,
          similarity: similarities[0]!,
          successRate: rate,
          expectedSuccess: expected,
        },
        evidence: evidenceOf(version),
      };
    });
  });
  return matches.sort(bestFirst);
}

export function onePerLineage(matches: Match[]): Match[] {
  const firsts = new Map<string, Match>();
  for (const match of matches) {
    if (!firsts.has(match.reasonlet.lineageId)) firsts.set(match.reasonlet.lineageId, match);
  }
  return [...firsts.values()];
}
