import { ERROR_WORDS } from './error-vocabulary.js';

/** A word, a number or an identifier, in any script. */
const TOKEN = /[\p{L}\p{M}\p{N}]+(?:['’]\p{L}+)?/gu;
const CAMEL_CASE_BOUNDARY = /(?<=\p{Ll})(?=\p{Lu})/u;

/** Words that are also given names, where what follows shows that they are none. */
const NOT_A_NAME =
  /\b(?:(?:[Mm]ay|will) (?=(?:already|be|have|not|only)\b)|[Mm](?:ax|in)(?=:? (?:\*|(?:is|of|length|size|amount)\b)))/g;

/** In the middle of a sentence, "Page" is somebody. */
const PROPER_NOUN = /[^\s.:!?]\s+\p{Lu}\p{Ll}+\b/u;

const PREFIX = /^(?:un|re|non|pre|sub)(?=.{3})/;
/** Each regular ending, with what may stand in its place in the word's plain form. */
const ENDINGS: [RegExp, string][] = [
  [/(?<=.{3})(?:'?s|(?<=[sxh])es|ly|ed|ing)$/, ''],
  [/(?<=.{2})(?:ed|ing)$/, 'e'],
  [/(?<=.{2})ie[sd]$/, 'y'],
  [/(?<=.{2}(.))\1(?:ed|ing)$/, ''],
];

/**
 * Whether a masked error can be seen to name nobody. No pattern finds names in every script and
 * case, so this goes the other way: each word must be a common one in errors, or part of `names`,
 * which are those of the agent's tools and their arguments. Whatever it does not know fails.
 */
export function isImpersonal(maskedError: string, names: Iterable<string>): boolean {
  const declared = new Set([...names].flatMap(wordsOf));
  const isKnown = (word: string) =>
    /^[a-z]$/.test(word) ||
    stemsOf(word).some((stem) => ERROR_WORDS.has(stem) || declared.has(stem));
  return (
    !PROPER_NOUN.test(maskedError) && wordsOf(maskedError.replace(NOT_A_NAME, '')).every(isKnown)
  );
}

function wordsOf(text: string): string[] {
  return (text.match(TOKEN) ?? [])
    .flatMap((token) => token.split(CAMEL_CASE_BOUNDARY))
    .map((word) => word.toLowerCase().replace('’', "'"));
}

/** The word, and what it may be a regular form of: "unverified" of "verify". */
function stemsOf(word: string): string[] {
  return [word, word.replace(PREFIX, '')].flatMap((form) => [
    form,
    ...ENDINGS.map(([ending, plain]) => form.replace(ending, plain)),
  ]);
}
