import { findBoilerplate } from './boilerplate.js';
import type { Boilerplate } from './boilerplate.js';
import type { SimilarityScale } from './calibration.js';
import { maskNumbers, numbersAreCodes } from './names.js';
import type { Neighbour } from './neighbours.js';
import { estimateCosine } from './sketch-cosine.js';
import { isLongNumber, isNegation, wordOverlaps, wordsOf } from './words.js';

/** The part of a likeness that comes from words. The rest comes from the vectors. */
const WORD_SHARE = 0.2;
/** What it costs when only one of two texts has a negation, which vectors hardly show. */
const NEGATION_COST = 0.06;
/** How close a shared order number makes two texts that have nothing else in common. */
const SHARED_NUMBER_CLOSENESS = 0.5;

/** How alike the question and its near cues are: 0 for unrelated, 1 for the same. */
export interface Likeness {
  toQuestion: number[];
  /** The same from the vectors alone. */
  closeness: number[];
  /** Between two cues, at `row * cues + column` for `column < row`. */
  between: Float64Array;
}

function closenessBetween(cues: Neighbour[], scale: SimilarityScale): Float64Array {
  const between = new Float64Array(cues.length ** 2);
  cues.forEach(({ sketch }, row) => {
    for (let column = 0; sketch && column < row; column++) {
      const other = cues[column]!.sketch;
      if (other)
        between[row * cues.length + column] = scale.toCloseness(estimateCosine(sketch, other));
    }
  });
  return between;
}

/** What is left of a closeness when `given` of it is taken for granted. */
function beyond(given: number, closeness: number): number {
  return closeness > given ? (closeness - given) / (1 - given) : 0;
}

function median(values: number[]): number {
  return Float64Array.from(values).sort()[values.length >> 1]!;
}

/** Makes the closeness that is usual among the cues with some boilerplate count as unrelated. */
function discount(
  { share, cueWords }: Boilerplate,
  cues: Neighbour[],
  closeness: number[],
  between: Float64Array,
): void {
  const carriers = [...cues.keys()].filter((cue) => cueWords[cue]);
  const pairs = carriers.flatMap((row, index) =>
    carriers.slice(0, index).map((column) => row * closeness.length + column),
  );
  const usual = median(pairs.map((pair) => between[pair]!));
  if (usual <= 0) return;
  // Near cues are alike for other reasons too, so its share of the words is the upper bound.
  const given = Math.min(usual, share);
  // The less a question says beside it, the closer it is to all cues, as the other lineages' show.
  const nearest = cues[closeness.indexOf(Math.max(...closeness))]!.candidate;
  const others = carriers.filter((cue) => cues[cue]!.candidate !== nearest);
  const relative = others.length > 0 ? median(others.map((cue) => closeness[cue]!)) / usual : 1;

  for (const pair of pairs) between[pair] = beyond(given, between[pair]!);
  for (const cue of carriers) closeness[cue] = beyond(given * relative, closeness[cue]!);
}

/** Compares the question and the cues of all `lineages`, which it numbers in that order. */
export function likenessOf(
  question: string,
  lineages: Neighbour[][],
  scale: SimilarityScale,
): Likeness {
  const cues = lineages.flat();
  const size = cues.length;
  const closeness = cues.map(({ similarity }) => scale.toCloseness(similarity));
  const between = closenessBetween(cues, scale);
  const asked = wordsOf(question);
  let texts = [...cues.map(({ words }) => words), asked];

  const boilerplate = findBoilerplate(question, asked, cues);
  if (boilerplate) {
    const { cueWords, questionWords } = boilerplate;
    discount(boilerplate, cues, closeness, between);
    texts = [...cues.map(({ words }, cue) => cueWords[cue] ?? words), questionWords];
  }

  const numbers = texts[size]!.filter(isLongNumber);
  if (numbers.length > 0 && !numbersAreCodes(lineages)) {
    for (const cue of cues.keys()) {
      if (!numbers.some((number) => texts[cue]!.includes(number))) continue;
      closeness[cue] = beyond(SHARED_NUMBER_CLOSENESS, closeness[cue]!);
    }
    texts = texts.map(maskNumbers);
  }

  const overlaps = wordOverlaps(texts);
  const negated = texts.map((words) => words.some(isNegation));
  function withWords(near: number, row: number, column: number): number {
    // Where words are unknown, this is about the overlap that goes with the closeness.
    const known = texts[row]!.length > 0 && texts[column]!.length > 0;
    const overlap = known ? overlaps[row * (size + 1) + column]! : Math.max(0, near) ** 3;
    const opposed = known && negated[row] !== negated[column];
    return (1 - WORD_SHARE) * near + WORD_SHARE * overlap - (opposed ? NEGATION_COST : 0);
  }

  for (let row = 1; row < size; row++) {
    for (let column = 0; column < row; column++) {
      between[row * size + column] = withWords(between[row * size + column]!, row, column);
    }
  }
  return {
    closeness,
    between,
    toQuestion: closeness.map((near, cue) => withWords(near, size, cue)),
  };
}
