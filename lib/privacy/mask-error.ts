import { toStorableText } from '../model/fields.js';
import { messageOf } from './error-message.js';
import { redactToolText } from './redact.js';
import { replaceSpans } from './secrets/span.js';
import type { Span } from './secrets/span.js';
import { UNSPACED, valuesIn, WORD, wordsOf } from './values.js';

const READ_CHARACTERS = 2_000;
const KEPT_CHARACTERS = 200;

/** Part of a longer value is masked from this many words on. */
const ECHOED_WORDS = 3;

/** What stands between spaces, quotes, brackets and separators, less the punctuation at its end. */
const TOKEN = new RegExp(
  String.raw`[^\s"'\x60“”‘’()[\]{}<>,;=，。：、${UNSPACED}]*[^\s"'\x60“”‘’()[\]{}<>,;=，。：、.:!?${UNSPACED}]`,
  'gu',
);

/** A number or an id, an e-mail address, a path, a host or a file, or a long run of characters. */
const VALUE_TOKEN = /[\p{N}@\\#]|^[~.]*\/.|\/.*\/|\p{L}{2}\.\p{L}{2}|[^_.-]{24}/u;

const STREETS =
  'Street|St|Avenue|Ave|Road|Rd|Drive|Dr|Lane|Ln|Boulevard|Blvd|Way|Court|Ct|Place|Pl';
const VALUE_PATTERNS = [
  /\[redacted\]/g,
  /\b[a-z][a-z+]{1,20}:\/\/\S*[^\s.,;:)"']/gi,
  new RegExp(String.raw`\b\d+\w? (?:\p{Lu}\S* ){1,4}(?:${STREETS})\b(?:,? [\p{Lu}\d]\w*)*`, 'gu'),
];

/** An apostrophe inside a word opens no quotation. */
const QUOTED = /"[^"]*"|“[^”]*”|`[^`]*`|「[^」]*」|«[^»]*»|(?<!\p{L})['‘].*?['’](?!\p{L})/gu;

/**
 * Replaces with `*` whatever in an error may differ from one person to the next: the call's argument
 * values, numbers, ids, addresses, quotations and secrets. `names` are the tools' and arguments' own,
 * which stay. Gives `undefined` if no words are left.
 */
export function maskError(
  error: string,
  input: unknown,
  names: ReadonlySet<string>,
): string | undefined {
  const text = redactToolText(messageOf(error).slice(0, READ_CHARACTERS))
    .replace(/\p{Cf}/gu, '')
    .replace(/[\s\p{Cc}]+/gu, ' ');
  const spans = [
    ...VALUE_PATTERNS.flatMap((pattern) => find(text, pattern)),
    ...find(text, QUOTED, (quoted) => !names.has(quoted.slice(1, -1))),
    ...find(text, TOKEN, (token) => VALUE_TOKEN.test(token) && !names.has(token)),
    ...findEchoes(text, input),
  ];
  const masked = replaceSpans(text, spans, '*')
    // A list of any length reads the same.
    .replace(/\*(?:[\s,:/_-]*\*)+/g, '*')
    .trim();
  const kept = toStorableText(masked.slice(0, KEPT_CHARACTERS));
  return /\p{L}/u.test(kept.replace(/^error\b/i, '')) ? kept : undefined;
}

function find(text: string, pattern: RegExp, isValue = (_found: string) => true): Span[] {
  return Array.from(text.matchAll(pattern))
    .filter(([found]) => isValue(found))
    .map(({ 0: found, index }) => [index, index + found.length]);
}

/** Where the text repeats an argument's value or a part of it, in any case and punctuation. */
function findEchoes(text: string, input: unknown): Span[] {
  const phrases = new Set<string>();
  for (const value of valuesIn(input)) {
    const words = wordsOf(value.slice(0, READ_CHARACTERS));
    const length = Math.min(words.length, ECHOED_WORDS);
    for (let start = 0; start + length <= words.length; start++) {
      phrases.add(words.slice(start, start + length).join(' '));
    }
  }

  const words = find(text, WORD);
  const lowered = words.map((span) => text.slice(...span).toLowerCase());
  const echoes: Span[] = [];
  for (let first = 0; first < words.length; first++) {
    for (let last = first; last < Math.min(first + ECHOED_WORDS, words.length); last++) {
      const phrase = lowered.slice(first, last + 1).join(' ');
      if (phrases.has(phrase)) echoes.push([words[first]![0], words[last]![1]]);
    }
  }
  return echoes;
}
