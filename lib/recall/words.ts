import { COMPARED_CHARACTERS } from '../model/limits.js';

/** Scripts that put no space between words. Each of their characters counts as a word. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}`;
const WORD = new RegExp(
  String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+(?:['’]t\b)?`,
  'gu',
);
/** The same for plain ASCII, and several times as fast. */
const ASCII_WORD = /[a-z0-9]+(?:'t\b)?/g;
const NOT_ASCII = /[\u0080-\uffff]/;
const SENTENCE_END = /[.!?:]\s|[\n\]|>。！？：]/;
const NEGATIONS = new Set(['no', 'not', 'never', 'cannot', 'dont', 'without']);
const LONG_NUMBER = /^\d{3}$|\d{4}/;

export function wordsOf(text: string): string[] {
  const start = text.slice(0, COMPARED_CHARACTERS).toLowerCase();
  return start.match(NOT_ASCII.test(start) ? WORD : ASCII_WORD) ?? [];
}

/** The words of each sentence, line or bracketed label. */
export function sentencesOf(text: string): string[][] {
  const sentences = text.slice(0, COMPARED_CHARACTERS).split(SENTENCE_END).map(wordsOf);
  return sentences.filter((words) => words.length > 0);
}

/** Knows English only. */
export function isNegation(word: string): boolean {
  return NEGATIONS.has(word) || word.endsWith("n't") || word.endsWith('n’t');
}

/** An order number, an account number or a numeric fault code. */
export function isLongNumber(word: string): boolean {
  return word.length > 2 && LONG_NUMBER.test(word);
}

/**
 * The cosine between each two texts' sets of words and word pairs, at `row * texts.length + column`
 * for `column < row`.
 */
export function wordOverlaps(texts: string[][]): Float64Array {
  const size = texts.length;
  const overlaps = new Float64Array(size * size);
  const termCounts = new Float64Array(size);
  const vocabulary = new Map<string, Term>();

  function count(term: Term, row: number): void {
    if (term.texts.at(-1) === row) return;
    for (const column of term.texts) overlaps[row * size + column]!++;
    term.texts.push(row);
    termCounts[row]!++;
  }

  texts.forEach((words, row) => {
    let previous: Term | undefined;
    for (const word of words) {
      const term = termIn(vocabulary, word);
      count(term, row);
      if (previous) count(termIn((previous.followedBy ??= new Map<string, Term>()), word), row);
      previous = term;
    }
    for (let column = 0; column < row; column++) {
      overlaps[row * size + column]! /= Math.sqrt(termCounts[row]! * termCounts[column]!) || 1;
    }
  });
  return overlaps;
}

/** A word or a pair of words, with the texts that hold it. */
interface Term {
  texts: number[];
  followedBy: Map<string, Term> | undefined;
}

function termIn(terms: Map<string, Term>, word: string): Term {
  let term = terms.get(word);
  if (!term) terms.set(word, (term = { texts: [], followedBy: undefined }));
  return term;
}
