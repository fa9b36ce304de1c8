import type { SimilarityScale } from './calibration.js';
import { MOST_GAIN } from './relevance.js';
import type { Relevance } from './relevance.js';

/** The fit that a match needs: `lowest` with no cues, and `highest` from `cues` on. */
const NEEDED_FIT = { lowest: 0.39, highest: 0.65, cues: 80 };

/**
 * Gives each lineage the `similarity` at which its fit would be enough. Each cue is one more chance
 * for a stray question to land near, and leaves a true one less far to reach. So a lineage that has
 * learned more needs a better fit, and more so if no lineage stands out, as with a stray question.
 */
export function withCutOffs(
  lineages: Relevance[],
  scale: SimilarityScale,
  fixed: number | undefined,
) {
  const { lowest, highest, cues } = NEEDED_FIT;
  const best = Math.max(...lineages.map(({ score }) => score.relevance));
  const contrast = lineages.find(({ score }) => score.relevance === best)?.score.contrast ?? 0;

  return lineages.map((lineage) => {
    const { candidate, score } = lineage;
    const learned = Math.min((candidate.cues ?? candidate.similarities.length) / cues, 1);
    const needed = lowest + (highest - contrast - lowest) * Math.sqrt(learned);
    const cutOff = fixed ?? score.similarity + scale.toCosine(needed) - scale.toCosine(score.fit);
    return { ...lineage, cutOff };
  });
}

/** No lineage reaches `minSimilarity`, or the default cut-off, without a cue this similar. */
export function nearestCueFloor(minSimilarity: number | undefined, scale: SimilarityScale): number {
  const least = minSimilarity === undefined ? NEEDED_FIT.lowest : scale.toCloseness(minSimilarity);
  return Math.max(-1, scale.toCosine(least - MOST_GAIN));
}
