import type { Span } from './span.js';

// A secret without a known form is found by three things: a label such as "password", the link
// that follows it, and a value. The weaker the link, the less the value may look like a word.

const anyOf = (...patterns: RegExp[]) => patterns.map(({ source }) => source).join('|');

export const PASSWORD = anyOf(
  /pass[ -]?(?:word|code)s?|passwd|pwd|\bpw|_pass|(?<!boarding )\bpass(?=[:=])/,
  /(?:pass|seed|recovery)[ -]?phrase/,
  /passwort|kennwort|wachtwoord|contraseña|senha|mot de passe|пароль|密[码碼]|パスワード|비밀번호/,
);
const KEY = anyOf(
  /secret|token|credentials?/,
  /(?:api|access|account|private|encryption|signing|master|licen[cs]e)[ _.-]?key/,
);
/** These also label harmless values, as in `sort_key=name`. */
const WEAK_KEY = anyOf(/[_-]key|authorization(?=["']?:)|\bsess(?:ion)?(?:[ _-]?id)?|\bsid/);
const CODE = anyOf(
  /(?<![a-z])(?:pin|otp)|(?:security|verification|one[ -]time|2fa|sms)[ _-]code/,
  /(?<![a-z])(?:cvv|cvc|cid|csc)/,
);

/** As in `SECRET_KEY_BASE`, "secret access key", "pin number" or `password2`. */
const SUFFIX =
  /(?:[ _-]?(?:key|access|number|code|no\b\.?)|_(?:base|hash|prod|dev)|[12]\b| \([\w ]{1,20}\)){0,3}/;

const LABEL = new RegExp(
  `(?:${PASSWORD}|(?<key>${KEY})|(?<weakKey>${WEAK_KEY})|(?<code>${CODE}))` +
    `${SUFFIX.source}(?![a-z])`,
  'gi',
);

/** Tried in this order, right after the label. Markdown and quotes may close the label first. */
const LINKS = {
  assignment: /["'*`\]]{0,3} {0,8}(?:=>|:=|=)[ \t]{0,40}|>(?=[^\s<]{1,200}<\/)/y,
  colon: /\\?["'*_`]{0,3}\s{0,8}:(?:[*_]{1,3}(?=\s))?\s{0,40}| {0,8}\t\s{0,40}/y,
  verb: new RegExp(
    /[*_]{0,3}(?:\s{1,8}(?:for|of|on|to|I)(?: [\w.@'-]{1,40}){1,5}?)??/.source +
      /(?:\s{1,8}(?:is|was|to|from|(?:will|should|would) be|used to be|ist|est?|->|[|-])(?=[\s:,])|'s|:| ?=|[是はが는])/
        .source +
      /(?: (?:now|still|just|set|reset|changed|to|as)\b){0,3}[\s:,]{0,40}/.source,
    'iy',
  ),
  space: /[*_]{0,3}\s{1,40}|#|(?<=[^\0-~])/y,
};
type Link = keyof typeof LINKS;

/** Scripts that are written without spaces end a value too. */
const UNQUOTED = /[^\s\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]/u.source;
const LONGEST_EXAMINED = 200;
const VALUE = new RegExp(
  `"(?:[^"\\\\\\n]|\\\\.){1,200}"|'[^'\\n]{1,200}'(?!\\w)|“[^”\\n]{1,200}”|${UNQUOTED}{1,${LONGEST_EXAMINED}}`,
  'uy',
);
const REST_OF_VALUE = new RegExp(`${UNQUOTED}*`, 'uy');
const PHRASE = /\S{1,200}(?: \p{L}{1,20}){0,23}/uy;
const DIGITS =
  /["'*`]{0,2}(?:\d{3,12}|\d(?:[ -]\d){2,7}|\d\d[ -]\d\d)(?:[ -]\d{3}\b)?["'*`]{0,2}(?![\w%])/y;

const CLAUSE_END = / {0,8}(?:$|[\r\n])| (?:and|but)\b/y;
const DESCRIPTION = /(?:ing|ed|ly|ble|less|ive|ful|[kltd]en|ure|ect|ent|ong|ple|ate|ort|ary)$/i;

const VALUE_BEFORE_LABEL =
  /(?<!\S)(\S{4,64}) (?:is|was|as) (?:my|the|our) (?:new |old )?(?:password|passcode|pin)\b/dgi;

/** What follows a colon when it begins a sentence, or says how the secret fares. */
const COMMON_WORDS = new Set(
  `a an the i i'm i've it it's its is was my your this that these we you they he she not no none
  null yes how what why when where who which can can't cannot could do does doesn't don't did didn't
  won't will would should must has have please help hi hello thanks and but or if to for in on at
  still same too wrong incorrect invalid expired required missing unknown forgot forgotten lost
  reset change changed blocked locked failed denied declined pending approved error n/a`.split(
    /\s+/,
  ),
);

/** Finds passwords, keys and codes by the words around them, in linear time. */
export function findLabelledValues(text: string): Span[] {
  const spans = Array.from(text.matchAll(VALUE_BEFORE_LABEL))
    .filter((match) => isUnlikeWords(match[1]!))
    .map(({ indices }): Span => indices![1]!);

  let searched = 0;
  for (const label of text.matchAll(LABEL)) {
    if (label.index < searched) continue;
    let span = valueAfter(label, label.index + label[0].length);
    while (span) {
      spans.push(span);
      searched = span[1];
      // "from hunter2 to hunter3"
      span = text.startsWith(' to ', searched) ? valueAfter(label, searched) : undefined;
    }
  }
  return spans;
}

function valueAfter(label: RegExpExecArray, position: number): Span | undefined {
  const text = label.input;
  const isFlag = /(?:^|\s)--[\w-]*$/.test(text.slice(Math.max(0, label.index - 20), label.index));
  for (const [link, pattern] of Object.entries(LINKS) as [Link, RegExp][]) {
    const linkText = matchAt(pattern, text, position);
    if (linkText === undefined) continue;
    const start = position + linkText.length;
    const value = matchAt(valuePattern(label, link), text, start);
    if (!value) continue;
    const end = start + value.length;
    const isStated =
      link === 'verb' && !label.groups!.key && statesWord(linkText, value, text, end);
    if (!isSecret(label, isStated || (isFlag && link === 'space') ? 'colon' : link, value))
      continue;
    if (value.length >= LONGEST_EXAMINED) {
      return [start, end + matchAt(REST_OF_VALUE, text, end)!.length];
    }
    return [start, /[.,;]$/.test(value) ? end - 1 : end];
  }
  return undefined;
}

/** As in "my password is sunshine.", where a whole clause gives one word that describes nothing. */
function statesWord(linkText: string, value: string, text: string, end: number): boolean {
  const word = withoutPunctuation(value);
  const endsClause = /[.,;!]$/.test(value) || matchAt(CLAUSE_END, text, end) !== undefined;
  const isWord = /^\p{L}{6,}$/u.test(word) && !DESCRIPTION.test(word);
  return endsClause && isWord && /\b(?:is|was|be)\b/i.test(linkText);
}

function valuePattern({ 0: label, groups }: RegExpExecArray, link: Link): RegExp {
  if (groups!.code) return DIGITS;
  return link === 'colon' && /phrase/i.test(label) ? PHRASE : VALUE;
}

function isSecret({ 0: label, groups }: RegExpExecArray, link: Link, value: string): boolean {
  const { code, key, weakKey } = groups!;
  // Three digits after "PIN" are more often a count or an amount.
  if (code) return value.length > 3 || !/pin|otp/i.test(code);
  if (!/[\p{L}\p{N}]/u.test(value) || value.startsWith('[redacted]')) return false;
  if (weakKey || (key && link === 'space'))
    return /[\w+/=-]{16}/.test(value) && isUnlikeWords(value);
  if (link === 'assignment') return true;
  if (link === 'space') return isUnlikeWords(value);
  if (/^["'“].*["'”]$/.test(value)) return true;

  const word = withoutPunctuation(value);
  if (isCommonWord(word.split(' ')[0]!)) return false;
  if (link === 'colon') return !value.endsWith(':') || isUnlikeWords(value);
  const standsOut = /^\p{Lu}{6,}$/u.test(word) && label !== label.toUpperCase();
  return (
    isUnlikeWords(value) || /\p{Ll}\p{Lu}/u.test(word) || (standsOut && !/(?:ING|ED)$/.test(word))
  );
}

export function isCommonWord(word: string): boolean {
  return COMMON_WORDS.has(withoutPunctuation(word).toLowerCase().replace('’', "'"));
}

/** Has a digit or a symbol, or is very long, and is no address, date, time or ordinal. */
export function isUnlikeWords(value: string): boolean {
  const word = withoutPunctuation(value);
  const isOrdinary =
    /^(?:https?:|www\.|[\w.+-]+@[\w-]+\.[a-z.]+$)/i.test(word) ||
    /^(?:\d{1,4}(?:[/:.-]\d{1,4}){1,2}|\d{1,2}(?:st|nd|rd|th|[ap]m|-[a-z]+))$/i.test(word);
  return word.length >= 4 && !isOrdinary && /[\d@#$%^&*_+=]|[a-z]![a-z]|[a-z-]{24}/i.test(word);
}

function withoutPunctuation(value: string): string {
  return value.replace(/^[("'“*_`]+|[.,;:?!)"'”*_`]+$/g, '');
}

function matchAt(stickyPattern: RegExp, text: string, position: number): string | undefined {
  stickyPattern.lastIndex = position;
  return stickyPattern.exec(text)?.[0];
}
