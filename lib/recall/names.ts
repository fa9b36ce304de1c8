import type { Neighbour } from './neighbours.js';
import { isLongNumber } from './words.js';

/** At most this many near lineages use a word that is a name. Two may be rivals for one task. */
const LINEAGES_PER_NAME = 2;
/** One customer may give the same order number twice, but a number in this many cues is a code. */
const CUES_PER_CODE = 3;

const hasDigit = (word: string) => /\d/.test(word);

/** The words that all of a lineage's near cues have. */
function constantWords([first, ...others]: Neighbour[]): string[] {
  return first!.words.filter((word) => others.every(({ words }) => words.includes(word)));
}

export function maskNumbers(words: string[]): string[] {
  return words.map((word) => (isLongNumber(word) ? '#' : word));
}

/**
 * Whether long numbers tell these lineages apart, as fault codes do and order numbers do not. They
 * do if a lineage keeps to one code, or if two have cues that differ in nothing else.
 */
export function numbersAreCodes(lineages: Neighbour[][]): boolean {
  const firstWithWording = new Map<string, Neighbour>();
  return lineages.some((cues) => {
    const constant = constantWords(cues);
    if (cues.length >= CUES_PER_CODE) return constant.some(hasDigit);
    if (!constant.some(isLongNumber)) return false;
    return cues.some((cue) => {
      const wording = maskNumbers(cue.words).join(' ');
      const twin = firstWithWording.get(wording) ?? cue;
      firstWithWording.set(wording, twin);
      return twin.candidate !== cue.candidate && twin.words.join() !== cue.words.join();
    });
  });
}

/** Where a word stands in a text. */
interface Place {
  word: string;
  before: string | undefined;
  after: string | undefined;
}

function placesOf(names: string[], texts: string[][]): Place[] {
  return texts.flatMap((words) =>
    words.flatMap((word, index) =>
      names.includes(word) ? { word, before: words[index - 1], after: words[index + 1] } : [],
    ),
  );
}

function agreement(a: Place, b: Place): number {
  return (
    Number(a.before === b.before) +
    Number(a.after === b.after) +
    Number(hasDigit(a.word) && hasDigit(b.word))
  );
}

/** A lineage that the question names, and one that has another name in that place. */
export interface Namesake {
  named: Neighbour[];
  other: Neighbour[];
}

/**
 * Finds procedures that differ in a product or a code. A name is a word that is in all of a
 * lineage's near cues and hardly anywhere else.
 */
export function findNamesakes(question: string[], lineages: Neighbour[][]): Namesake[] {
  const uses = (cues: Neighbour[], word: string) => cues.some(({ words }) => words.includes(word));
  const textsOf = (cues: Neighbour[]) => cues.map(({ words }) => words);
  function isName(word: string): boolean {
    let users = 0;
    for (const cues of lineages) {
      const inFirst = cues[0]!.words.includes(word);
      if (cues.some(({ words }) => words.includes(word) !== inFirst)) return false;
      if (inFirst && ++users > LINEAGES_PER_NAME) return false;
    }
    return users > 0 && (!isLongNumber(word) || numbersAreCodes(lineages));
  }

  const asked = [...new Set(question)].filter(isName);
  if (asked.length === 0) return [];
  const otherNames = lineages.map((cues) => {
    const words = [...new Set(constantWords(cues))].filter((word) => !question.includes(word));
    return placesOf(words.filter(isName), textsOf(cues));
  });
  const found = lineages.flatMap((named) => {
    const names = asked.filter((word) => uses(named, word));
    if (names.length === 0) return [];
    const expected = placesOf(names, [question, ...textsOf(named)]);

    return lineages.flatMap((other, index) => {
      // Every word of a lone cue is in all of its lineage's cues, so it takes more evidence.
      const needed = other.length === 1 ? 2 : 1;
      const standsIn = (place: Place) =>
        expected.some((own) => agreement(own, place) >= needed && !uses(other, own.word)) &&
        !uses(named, place.word);
      return otherNames[index]!.some(standsIn) ? { named, other } : [];
    });
  });
  // If the question has a word from each of the two, it names neither.
  return found.filter((a) => !found.some((b) => a.named === b.other && a.other === b.named));
}
