import { UNSPACED } from '../../privacy/values.js';

/** A longer text is prose, and no argument of a look-up. */
export const LONGEST_VALUE = 80;

const PART = String.raw`[[\p{L}\p{M}\p{N}]--[${UNSPACED}]]+`;
/** An apostrophe joins only in an address, where the rest of it would be another person's. */
const JOINT = String.raw`(?:[\-.\/:_@+]{1,2}|['’](?=[\p{L}\p{N}\-._+]{1,64}@))`;
/** The words of a form's label, such as "Last name:", which would pass for a name themselves. */
const LABEL = String.raw`(?<=(?:^|[\n,;.!?\)\|\/*•–—\-]) {0,4})\p{L}\p{Ll}+(?: \p{L}+){0,2}(?=\*{0,2}:[\s*])`;
const TOKEN = new RegExp(
  String.raw`(?<![\p{L}\p{N}])["“'‘\x60](?<phrase>[\p{L}\p{N}][^"“”'‘’\x60\n]{0,${LONGEST_VALUE}})["”'’\x60](?![\p{L}\p{N}])` +
    String.raw`|(?<label>${LABEL})|mailto(?=:)|[#+]?${PART}(?:${JOINT}${PART})*|[${UNSPACED}]`,
  'gv',
);

export interface Token {
  text: string;
  /** Absent for an ordinary word, which is never taken as an argument. */
  shape?: string;
}

export function tokensOf(message: string): Token[] {
  const tokens: Token[] = [];
  for (const { 0: text, groups, index } of message.matchAll(TOKEN)) {
    const { phrase, label } = groups!;
    if (label) {
      tokens.push(...label.split(' ').map((word) => ({ text: word })));
    } else if (phrase?.includes(' ')) {
      tokens.push({ text: phrase, shape: '"' }, ...tokensOf(phrase));
    } else if (phrase) {
      tokens.push({ text: phrase, shape: shapeOf(phrase) });
    } else if (text.length <= LONGEST_VALUE) {
      const isOrdinary = isOrdinaryWord(text, message.slice(Math.max(0, index - 3), index));
      tokens.push(isOrdinary ? { text } : { text, shape: shapeOf(text) });
    }
  }
  return tokens;
}

/** A word stands out by a label before it, or by a capital that no sentence's start explains. */
function isOrdinaryWord(text: string, before: string): boolean {
  if (/^\p{L}$/u.test(text)) return true;
  if (/^[\p{Ll}\p{Lo}\p{M}]+$/u.test(text)) return !/[:=]\s*$/.test(before);
  return /^\p{Lu}\p{Ll}+$/u.test(text) && /[.!?]\s+$/.test(before);
}

function shapeOf(text: string): string {
  if (text.includes('@')) return '@';
  const marks = [...new Set(text.match(/[#+\-./:_]/g))].sort().join('');
  const hasCapital = /\p{Lu}/u.test(text);
  // A random code may happen to have no digit.
  if (!/[\p{Ll}\p{Lo}]/u.test(text)) return `${hasCapital ? 'A9' : '9'}${marks}{${text.length}}`;
  return `${hasCapital ? 'A' : ''}a${/\p{N}/u.test(text) ? '9' : ''}${marks}`;
}

export function describeShape(shape: string): string {
  if (shape === '"') return 'a phrase in quotes';
  if (shape === '@') return 'an address with "@"';
  const [kinds = '', length] = shape.split(/[{}]/);
  const names: Record<string, string> = { A: 'capitals', a: 'small letters', 9: 'digits' };
  const parts = [...kinds].map((kind) => names[kind] ?? `"${kind}"`);
  const list = new Intl.ListFormat('en-GB').format(parts);
  return length ? `a code of ${length} characters (${list})` : `a word of ${list}`;
}
