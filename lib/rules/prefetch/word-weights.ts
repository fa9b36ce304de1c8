import { RULE_SUBJECTS } from '../../model/rule.js';
import { WORD_BUCKETS } from './hashing.js';

const MOST_WORDS = 128;
/** As many votes for and against each word are assumed before any is counted. */
const SMOOTHING = 4;
/** Log odds below this are taken for chance. */
const NOISE = 0.25;

export interface WordExample {
  words: number[];
  isPositive: boolean;
  /** Has one vote on each word. */
  subject: number;
}

interface WordWeights {
  weights: [bucket: number, weight: number][];
  /** Each example's sum of weights, without its own subject's votes. */
  scores: number[];
}

/**
 * Naive Bayes: how much each word raises the odds that a look-up is needed. The scores show how well
 * that works for someone new, so words that only fit the runs at hand end up counting for nothing.
 * Takes the examples of one subject next to each other.
 */
export function weighWords(examples: WordExample[]): WordWeights {
  const ballots = ballotsOf(examples);
  const votes = new Uint16Array(WORD_BUCKETS);
  const ayes = new Uint16Array(WORD_BUCKETS);
  const heard: number[] = [];
  let [allVotes, allAyes] = [0, 0];
  for (const { said, needed } of ballots) {
    for (const word of said) if (votes[word]!++ === 0) heard.push(word);
    for (const word of needed) ayes[word]!++;
    allVotes += said.length;
    allAyes += needed.length;
  }

  const rate = (allAyes + 1) / (allVotes + 2);
  const weigh = (word: number, votes: number, ayes: number) => {
    const odds = Math.log((ayes / rate + SMOOTHING) / ((votes - ayes) / (1 - rate) + SMOOTHING));
    const weight = Math.sign(odds) * Math.max(0, Math.abs(odds) - NOISE);
    return {
      word,
      weight,
      importance: votes < RULE_SUBJECTS ? 0 : Math.abs(weight) * votes ** 0.5,
    };
  };
  const shared = heard.filter((word) => votes[word]! >= RULE_SUBJECTS);
  const ranked = shared
    .map((word) => weigh(word, votes[word]!, ayes[word]!))
    .filter(({ importance }) => importance > 0)
    .sort((a, b) => b.importance - a.importance);

  const cutOff = ranked[MOST_WORDS]?.importance ?? 0;
  const withoutVote = (aye: 0 | 1) => {
    const weights = new Float32Array(WORD_BUCKETS);
    for (const word of shared) {
      const others = weigh(word, votes[word]! - 1, ayes[word]! - aye);
      if (others.importance > cutOff) weights[word] = others.weight;
    }
    return weights;
  };
  const [withoutNo, withoutAye] = [withoutVote(0), withoutVote(1)];
  const own = new Float32Array(WORD_BUCKETS);
  const scores = ballots.flatMap(({ said, needed, examples }) => {
    for (const word of said) own[word] = withoutNo[word]!;
    for (const word of needed) own[word] = withoutAye[word]!;
    return examples.map(({ words }) => words.reduce((sum, word) => sum + own[word]!, 0));
  });
  return { weights: ranked.slice(0, MOST_WORDS).map(({ word, weight }) => [word, weight]), scores };
}

interface Ballot {
  examples: WordExample[];
  said: number[];
  /** The words that had been said where the look-up was needed. */
  needed: number[];
}

function ballotsOf(examples: WordExample[]): Ballot[] {
  const ballots: Ballot[] = [];
  const lastSaid = new Int32Array(WORD_BUCKETS).fill(-1);
  const lastNeeded = new Int32Array(WORD_BUCKETS).fill(-1);
  let previous: WordExample | undefined;
  for (const example of examples) {
    const { words, isPositive, subject } = example;
    if (subject !== previous?.subject) ballots.push({ examples: [], said: [], needed: [] });
    const ballot = ballots.at(-1)!;
    ballot.examples.push(example);
    const isRepeat = words === previous?.words && isPositive === previous.isPositive;
    previous = example;
    if (isRepeat) continue;
    for (const word of words) {
      if (lastSaid[word] !== subject) ballot.said.push(word);
      lastSaid[word] = subject;
      if (!isPositive) continue;
      if (lastNeeded[word] !== subject) ballot.needed.push(word);
      lastNeeded[word] = subject;
    }
  }
  return ballots;
}
