import type { Neighbour } from './neighbours.js';
import { isLongNumber, sentencesOf } from './words.js';

/** An opening or ending that no punctuation sets off needs this many words, in this share of cues. */
const SHARED_EDGE = { words: 3, cues: 0.8 };
/** One procedure's cues may well share this many words, as in "I would like a refund." */
const SHORT_REQUEST = 5;
/** Shared text is the request itself, unless the cues say this much more on average. */
const WORDS_OF_A_REQUEST = 2.5;

/** A header, signature or disclaimer that the question has in common with some cues. */
export interface Boilerplate {
  /** The part of those cues' words that it makes up. */
  share: number;
  /** What the question says beside it. */
  questionWords: string[];
  /** The same for each cue, or `undefined` for one that does not carry it. */
  cueWords: (string[] | undefined)[];
}

/** Padded, so that only whole words match. A header's dates and ticket numbers all look alike. */
function phrase(words: string[]): string {
  return ` ${words.join(' ')} `.replace(/\d+/g, '0');
}

/** The longest opening (1) or ending (-1) that the question has in common with nearly all cues. */
function sharedEdge(words: string[], cues: Neighbour[], direction: 1 | -1): string[] {
  const indexOf = (count: number) => (direction === 1 ? count : -1 - count);
  let sharing = cues;
  let length = 0;
  for (; length < words.length; length++) {
    const index = indexOf(length);
    sharing = sharing.filter((cue) => cue.words.at(index) === words.at(index));
    if (sharing.length < SHARED_EDGE.cues * cues.length) break;
  }
  return direction === 1 ? words.slice(0, length) : words.slice(words.length - length);
}

/** The parts of the question that could have been added to it. */
function passagesOf(question: string, words: string[], cues: Neighbour[]): string[][] {
  const sentences = sentencesOf(question);
  const edges = [sharedEdge(words, cues, 1), sharedEdge(words, cues, -1)];
  return [
    ...(sentences.length > 1 ? sentences : []),
    ...edges.filter(({ length }) => length >= SHARED_EDGE.words && length < words.length),
  ];
}

function without(passages: string[][], words: string[]): string[] {
  const text = phrase(words);
  const dropped = new Uint8Array(words.length);
  for (const passage of passages) {
    const position = text.indexOf(phrase(passage));
    if (position === -1) continue;
    const start = text.slice(0, position).split(' ').length - 1;
    dropped.fill(1, start, start + passage.length);
  }
  return words.filter((_, index) => !dropped[index]);
}

const lineagesAmong = (cues: Neighbour[]) => new Set(cues.map(({ candidate }) => candidate)).size;

function isWidespread(carriers: Neighbour[], cues: Neighbour[]): boolean {
  return lineagesAmong(carriers) > 2 || carriers.length >= Math.max(2, cues.length / 2);
}

export function findBoilerplate(
  question: string,
  words: string[],
  cues: Neighbour[],
): Boilerplate | undefined {
  const passages = passagesOf(question, words, cues);
  if (passages.length === 0) return undefined;

  const texts = cues.map((cue) => phrase(cue.words));
  const carriersOf = (passage: string[]) => {
    const sought = phrase(passage);
    return cues.filter((_, index) => texts[index]!.includes(sought));
  };
  const shared = passages.filter((passage) => isWidespread(carriersOf(passage), cues));
  if (shared.length === 0) return undefined;

  const carriers = new Set(shared.flatMap(carriersOf));
  const cueWords = cues.map((cue) => (carriers.has(cue) ? without(shared, cue.words) : undefined));
  const rest = cueWords.flatMap((own) => own ?? []);
  const said = rest.filter((word) => !isLongNumber(word)).length;
  if (said < WORDS_OF_A_REQUEST * carriers.size) return undefined;

  const all = [...carriers].reduce((sum, cue) => sum + cue.words.length, 0);
  if (lineagesAmong([...carriers]) === 1 && all - rest.length <= SHORT_REQUEST * carriers.size) {
    return undefined;
  }
  return { share: 1 - rest.length / all, questionWords: without(shared, words), cueWords };
}
