import type { Candidate } from '../store/store.types.js';
import type { SimilarityScale } from './calibration.js';
import type { Likeness } from './likeness.js';
import { findNamesakes } from './names.js';
import type { Neighbour } from './neighbours.js';
import type { Score } from './recall.types.js';
import { ridgeWeights } from './ridge.js';
import { wordsOf } from './words.js';

// docs/evaluation.md says how these were chosen.

/** The kernel is `exp(SHARPNESS × (likeness - 1))`. */
const SHARPNESS = 2;
const RIDGE = 0.2;
/** A weight can be negative. Any below this means the same: other cues explain the question. */
const LEAST_WEIGHT = 0.02;
/** How far weighing against the other lineages moves relevance away from the fit. */
const CONTRAST_SHARE = 0.3;
/** Many cues must not outvote a much closer one: a lineage loses what its nearest lags beyond this. */
const LEEWAY = 0.07;
/** The most that many cues add to the nearest one. */
export const MOST_GAIN = 0.25;
/** What a lineage loses for being about another product or code than the question names. */
const OTHER_NAME_COST = 0.7;
/** Short of 1, since hosted models do not repeat a vector exactly. */
const WORD_FOR_WORD = 0.999;

/** How well one lineage suits the question. */
export interface Relevance {
  candidate: Candidate;
  score: Pick<Score, 'relevance' | 'fit' | 'contrast' | 'similarity' | 'nearestCue'>;
  /** The mean likeness between its near cues, or 0 if it has only one. */
  cohesion: number;
  isWordForWord: boolean;
  /** It is about another product or code than the question names. */
  hasOtherName: boolean;
}

const kernel = (likeness: number) => Math.exp(SHARPNESS * (likeness - 1));
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** The likeness at which a lone cue would get this weight, raised to `power`. */
function likenessFor(weight: number, power: number): number {
  const least = LEAST_WEIGHT ** power;
  return 1 + Math.log(Math.max(weight, least) * (1 + RIDGE)) / (power * SHARPNESS);
}

/** The mean likeness between each two of the cues from `start` to before `end`. */
function cohesionOf({ toQuestion, between }: Likeness, start: number, end: number): number {
  let total = 0;
  for (let row = start; row < end; row++) {
    for (let column = start; column < row; column++) {
      total += between[row * toQuestion.length + column]!;
    }
  }
  const pairs = ((end - start) * (end - start - 1)) / 2;
  return total / (pairs || 1);
}

/** Weighs each lineage's cues twice: among themselves for its fit, and with all for its contrast. */
export function relevanceOf(
  question: string,
  lineages: Neighbour[][],
  likeness: Likeness,
  scale: SimilarityScale,
): Relevance[] {
  const { toQuestion, closeness, between } = likeness;
  const candidates = lineages.map(([nearest]) => nearest!.candidate);
  const size = toQuestion.length;
  const targets = toQuestion.map(kernel);
  const gram = (row: number, column: number) =>
    row === column ? 1 : kernel(between[row * size + column]!);
  const comparable = candidates.every(({ details }) => details);
  const jointWeights = comparable ? ridgeWeights(gram, targets, RIDGE) : undefined;

  const nearestOfAll = Math.max(...toQuestion);

  let end = 0;
  const weighed = lineages.map((cues) => {
    const start = end;
    end += cues.length;
    const own = targets.slice(start, end);
    const weights = ridgeWeights((row, column) => gram(start + row, start + column), own, RIDGE);
    const nearest = Math.max(...toQuestion.slice(start, end));

    const explained = sum(weights.map((weight, cue) => weight * own[cue]!));
    const fit = Math.min(likenessFor(explained, 2), nearest + MOST_GAIN, 1);
    const amongAll = jointWeights ? likenessFor(sum(jointWeights.slice(start, end)), 1) : fit;
    const lag = Math.max(0, nearestOfAll - nearest - LEEWAY);
    const contrast = Math.min(1 - fit, CONTRAST_SHARE * (amongAll - fit)) - lag;
    const closest = Math.max(...closeness.slice(start, end));
    return { cues, fit, contrast, nearest, closest, cohesion: cohesionOf(likeness, start, end) };
  });

  const namesakes = findNamesakes(wordsOf(question), lineages);
  return weighed.map(({ cues, nearest, closest, cohesion, ...own }, index) => {
    let { fit, contrast } = own;
    for (const { other } of namesakes.filter(({ named }) => named === cues)) {
      // The other's phrasings would fit this lineage too, but for the name.
      const borrowed = (own.fit + weighed[lineages.indexOf(other)]!.fit) / 2;
      if (borrowed > fit) [fit, contrast] = [borrowed, 0];
    }
    const isWordForWord = nearest >= WORD_FOR_WORD;
    const hasOtherName = !isWordForWord && namesakes.some(({ other }) => other === cues);
    if (hasOtherName) contrast -= OTHER_NAME_COST;
    if (isWordForWord) [fit, contrast] = [1, 0];

    const candidate = candidates[index]!;
    const nearestCue = candidate.similarities[0]!;
    const similarity = scale.toCosine(Math.max(fit, closest));
    const score = { relevance: fit + contrast, fit, contrast, similarity, nearestCue };
    return { candidate, score, cohesion, isWordForWord, hasOtherName };
  });
}
