import { toStorableText } from '../model/fields.js';
import { redactToolText } from './redact.js';
import { replaceSpans } from './secrets/span.js';
import type { Span } from './secrets/span.js';

const READ_CHARACTERS = 2_000;
const KEPT_CHARACTERS = 200;

/** How much of a call's arguments is searched for in its error. */
const READ_VALUES = 2_000;
const READ_VALUE_CHARACTERS = 50_000;

/** Part of a longer value is masked from this many words on. */
const ECHOED_WORDS = 3;

/** Scripts that are written without spaces. Each of their characters counts as a word. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const WORD = new RegExp(String.raw`[${UNSPACED}]|[[\p{L}\p{M}\p{N}]--[${UNSPACED}]]+`, 'gv');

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

/** What frameworks put around a tool's own words, and the stack. */
const WRAPPING = /^\s*(?:error\s*:\s*)+|\n\s+at\s[^]*|\n\s*Please fix (?:your|the) [^]*/gi;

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
  const text = redactToolText(error.slice(0, READ_CHARACTERS))
    .replace(WRAPPING, '')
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
  for (const value of textsIn(input)) {
    const words = value.toLowerCase().match(WORD) ?? [];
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

function textsIn(input: unknown): string[] {
  const texts: string[] = [];
  const pending = [input];
  let room = READ_VALUE_CHARACTERS;
  for (const value of pending) {
    if (typeof value === 'string') {
      texts.push(value.slice(0, Math.min(room, READ_CHARACTERS)));
      room -= texts.at(-1)!.length;
    } else if (typeof value === 'object' && value !== null) {
      pending.push(...(Object.values(value) as unknown[]).slice(0, READ_VALUES - pending.length));
    }
  }
  return texts;
}
