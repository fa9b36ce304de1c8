import type { SimilarityScale } from './calibration.js';
import { MOST_GAIN } from './relevance.js';
import type { Relevance } from './relevance.js';

/** The fit that a match needs with no cues. */
const LOWEST_FIT = 0.37;
/** From this many cues on, it needs `fit`, plus these shares of cohesion and of the best contrast. */
const MATURE = { cues: 80, fit: 0.535, cohesion: 0.25, contrast: -0.4 };

/**
 * Gives each lineage the `similarity` at which its fit would be enough. Each cue is one more chance
 * for a stray question to land near, and leaves a true one less far to reach. So a lineage that has
 * learned more needs a better fit. It needs still more where its cues are much alike, since a true
 * question then is too, and where no lineage stands out, as with a stray question.
 */
export function withCutOffs(
  lineages: Relevance[],
  scale: SimilarityScale,
  fixed: number | undefined,
) {
  const best = Math.max(...lineages.map(({ score }) => score.relevance));
  const contrast = lineages.find(({ score }) => score.relevance === best)?.score.contrast ?? 0;

  return lineages.map((lineage) => {
    const { candidate, score, cohesion } = lineage;
    const learned = Math.min((candidate.cues ?? candidate.similarities.length) / MATURE.cues, 1);
    const whenMature = MATURE.fit + MATURE.cohesion * cohesion + MATURE.contrast * contrast;
    const needed = LOWEST_FIT + (whenMature - LOWEST_FIT) * Math.cbrt(learned);
    const cutOff = fixed ?? score.similarity + scale.toCosine(needed) - scale.toCosine(score.fit);
    return { ...lineage, cutOff };
  });
}

/** No lineage reaches `minSimilarity`, or the default cut-off, without a cue this similar. */
export function nearestCueFloor(minSimilarity: number | undefined, scale: SimilarityScale): number {
  const least = minSimilarity === undefined ? LOWEST_FIT : scale.toCloseness(minSimilarity);
  return Math.max(-1, scale.toCosine(least - MOST_GAIN));
}
