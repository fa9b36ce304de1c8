import type { Candidate } from '../../store/store.types.js';
import type { SimilarityScale } from '../calibration.js';

// These are on the calibrated scale. docs/evaluation.md says how they were chosen.

/** The relevance that a match needs: `lowest` with no cues, and `highest` from `cues` on. */
const CUT_OFF = { lowest: 0.5, highest: 0.58, cues: 64 };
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

/** The relevance as a cosine of the model, which is what `minSimilarity` is compared with. */
export function similarityOf(candidate: Candidate, scale: SimilarityScale): number {
  return Math.max(candidate.similarities[0]!, scale.toCosine(relevanceOf(candidate, scale)));
}

/** How similar a lineage must be to count as a match: `minSimilarity`, or else the default. */
export class CutOff {
  constructor(
    private readonly scale: SimilarityScale,
    private readonly minSimilarity: number | undefined,
  ) {}

  /** No lineage is admitted without a cue at least this similar. */
  get nearestCueFloor(): number {
    const { scale } = this;
    return Math.max(-1, scale.toCosine(scale.toCloseness(this.forCues(0)) - BLEND_GAIN));
  }

  admits(candidate: Candidate): boolean {
    const { cues, similarities } = candidate;
    return similarityOf(candidate, this.scale) >= this.forCues(cues ?? similarities.length);
  }

  /**
   * Each cue is one more chance for a stray question to land near, and leaves a true one less far
   * to reach. So the default asks more of a lineage that has learned more.
   */
  private forCues(cues: number): number {
    const { lowest, highest } = CUT_OFF;
    const relevance = lowest + (highest - lowest) * Math.min(cues / CUT_OFF.cues, 1);
    return this.minSimilarity ?? this.scale.toCosine(relevance);
  }
}
