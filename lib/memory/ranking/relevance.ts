import type { Candidate } from '../../store/store.types.js';
import type { SimilarityScale } from '../calibration.js';

// These are on the calibrated scale. docs/evaluation.md says how they were chosen.

export const DEFAULT_MIN_RELEVANCE = 0.52;
/** The most that several cues together add to the nearest one. */
const BLEND_GAIN = 0.15;
/** Short of 1, since hosted models do not repeat a vector exactly. */
const WORD_FOR_WORD = 0.999;

/**
 * How close the question is to the nearest cue, or to the blend of the nearest few if that is
 * closer. A blend keeps what phrasings share and cancels their particulars. It never lowers the
 * result, so a lone cue, or one unlike the lineage's others, counts in full.
 */
export function relevanceOf({ similarities, cohesion }: Candidate, scale: SimilarityScale): number {
  const nearest = scale.toCloseness(similarities[0]!);
  const squaredLength = cohesion === undefined ? 0 : scale.toCloseness(cohesion);
  if (similarities.length === 1 || squaredLength <= 0) return nearest;

  const mean = similarities.reduce((sum, value) => sum + value) / similarities.length;
  const blend = scale.toCloseness(mean) / Math.sqrt(squaredLength);
  return Math.max(nearest, Math.min(blend, nearest + BLEND_GAIN, 1));
}

export function isWordForWord({ similarities }: Candidate, scale: SimilarityScale): boolean {
  return scale.toCloseness(similarities[0]!) >= WORD_FOR_WORD;
}

/** No lineage reaches `minSimilarity` without a cue at least this similar. */
export function nearestCueFloor(minSimilarity: number, scale: SimilarityScale): number {
  return Math.max(-1, scale.toCosine(scale.toCloseness(minSimilarity) - BLEND_GAIN));
}
