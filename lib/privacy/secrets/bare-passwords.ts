import { isSmallTalk } from '../../transcript/small-talk.js';
import { isCommonWord, isUnlikeWords, PASSWORD } from './labelled-values.js';
import type { Span } from './span.js';

// A password that is sent by itself has no label. Its form gives it away, or the question before it.

const ONE_TOKEN = /^\s{0,8}([\x21-\x7e\p{sc=Latin}]{6,128})\s{0,8}$/du;
const HARMLESS_FORMS = [
  /^#?[A-Z\d_./-]+[.?]?$/, // A-1001, #W2378156, GET_STARTED
  /^[a-z\d]+(?:[_./:#-][a-z\d]+)+[.?]?$/, // ann_lee_36, scan2.pdf, a UUID
  /^(?:#+|[@/])[a-z_]+#*$/i, // ###STOP###, @support, /start
  /^[\w./-]{3,}=[^=]/, // action=refund, whose label decides
  /^[{[<].*[}\]>]$/, // JSON, markup
];

/** Finds a text that is one word, and reads as neither a word nor an id. */
export function findBarePassword(text: string): Span[] {
  const match = ONE_TOKEN.exec(text);
  const word = match?.[1] ?? '';
  const isHarmless = !/\p{L}/u.test(word) || HARMLESS_FORMS.some((form) => form.test(word));
  return !isHarmless && isUnlikeWords(word) ? [match!.indices![1]!] : [];
}

/** An agent asks at the end of what it says. */
const EXAMINED_CHARACTERS = 1_000;
const NAMES_SECRET = new RegExp(`${PASSWORD}|\\bpin\\b`, 'i');
const ASKS = /[?？:]\W*$|\b(?:enter|type|provide|send|give|tell|confirm|share|choose|need)\b/i;
const LONGEST_PHRASE = 8;
const STATEMENT = /^(?:is|it['’]?s)$/i;

export function asksForPassword(answer: string): boolean {
  const sentences = answer.slice(-EXAMINED_CHARACTERS).split(/(?<=[.!?])\s+|(?<=[。！？])/);
  return sentences.some((sentence) => NAMES_SECRET.test(sentence) && ASKS.test(sentence));
}

/** Finds the password in a reply to a request for one: a short phrase, or what is unlike words. */
export function findAskedPassword(reply: string): Span[] {
  if (isSmallTalk(reply)) return [];
  const words = Array.from(reply.matchAll(/\S+/g));
  if (words.length <= LONGEST_PHRASE && !words.some(([word]) => isCommonWord(word))) {
    return [[0, reply.length]];
  }
  const stated = STATEMENT.test(words.at(-2)?.[0] ?? '') ? words.at(-1) : undefined;
  return words
    .filter((match) => isUnlikeWords(match[0]) || (match === stated && !isCommonWord(match[0])))
    .map(({ 0: word, index }) => [index, index + word.length]);
}
