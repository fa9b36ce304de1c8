import * as z from 'zod';
import { RULE_SUBJECTS } from '../../model/rule.js';
import type { Features } from './features.js';
import { weighWords } from './word-weights.js';
import type { WordExample } from './word-weights.js';

const EPOCHS = 10;
const LEARNING_RATE = 0.4;
/** Keeps AdaGrad's first steps small. */
const INITIAL_SQUARES = 0.5;
const REGULARIZATION = 1;
/** A model comes with each turn's read, so it is kept small. */
const MOST_WEIGHTS = 64;

const weightsByHash = z.array(z.tuple([z.number(), z.number()]));

/** A logistic model of whether the agent would make a look-up. The words' sum is one input. */
export const modelSchema = z.object({
  bias: z.number(),
  weights: weightsByHash,
  words: weightsByHash,
  wordScale: z.number(),
});
export type Model = z.infer<typeof modelSchema>;

export interface Example extends Features, WordExample {
  /** How many examples it stands for. */
  weight: number;
}

interface Parameter {
  weight: number;
  squares: number;
}

interface Input extends Parameter {
  feature: number;
  examples: number;
  subjects: number;
  lastSubject: number;
}

/** Logistic regression by AdaGrad. Takes the examples of one subject next to each other. */
export function fit(examples: Example[]): Model {
  const words = weighWords(examples);
  const { inputs, rows } = inputsOf(examples);
  const bias = { weight: 0, squares: INITIAL_SQUARES };
  const wordScale = { ...bias };
  const scores = words.scores.map(dampen);
  const stride = strideFor(examples.length);
  for (let step = 0; step < EPOCHS * examples.length; step++) {
    const at = (step * stride) % examples.length;
    const { weight, isPositive } = examples[at]!;
    let sum = bias.weight + wordScale.weight * scores[at]!;
    for (const input of rows[at]!) sum += input.weight;
    const error = weight * (Number(isPositive) - sigmoid(sum));
    update(bias, error);
    update(wordScale, error * scores[at]!);
    wordScale.weight = Math.max(0, wordScale.weight);
    // One subject's examples are much alike, so it is subjects that loosen the pull towards 0.
    for (const input of rows[at]!) {
      update(input, error - (REGULARIZATION * input.weight) / input.subjects);
    }
  }

  const importance = ({ weight, examples }: Input) => Math.abs(weight) * Math.sqrt(examples);
  const kept = inputs.filter(({ weight }) => round(weight) !== 0);
  kept.sort((a, b) => importance(b) - importance(a));
  const usefulWords = round(wordScale.weight) > 0 ? words.weights : [];
  return {
    bias: round(bias.weight),
    weights: kept.slice(0, MOST_WEIGHTS).map(({ feature, weight }) => [feature, round(weight)]),
    words: usefulWords.map(([word, weight]) => [word, round(weight)]),
    wordScale: round(wordScale.weight),
  };
}

/** Gives the probability that the agent makes a look-up. */
export function predictorOf(model: Model): (features: Features) => number {
  const [weights, wordWeights] = [new Map(model.weights), new Map(model.words)];
  const sumOf = (hashes: number[], known: Map<number, number>) =>
    hashes.reduce((sum, hash) => sum + (known.get(hash) ?? 0), 0);
  return ({ words, others }) =>
    sigmoid(
      model.bias + model.wordScale * dampen(sumOf(words, wordWeights)) + sumOf(others, weights),
    );
}

/** Each example's inputs, which are the features that enough subjects share. */
function inputsOf(examples: Example[]): { inputs: Input[]; rows: Input[][] } {
  const inputs = new Map<number, Input>();
  const rows = examples.map(({ others, subject }) =>
    others.map((feature) => {
      let input = inputs.get(feature);
      if (!input) {
        const unseen = { examples: 0, subjects: 0, lastSubject: -1 };
        inputs.set(feature, (input = { weight: 0, squares: INITIAL_SQUARES, feature, ...unseen }));
      }
      input.examples++;
      if (input.lastSubject !== subject) input.subjects++;
      input.lastSubject = subject;
      return input;
    }),
  );
  const isShared = ({ subjects }: Input) => subjects >= RULE_SUBJECTS;
  return { inputs: [...inputs.values()], rows: rows.map((row) => row.filter(isShared)) };
}

function update(parameter: Parameter, gradient: number): void {
  parameter.squares += gradient * gradient;
  parameter.weight += (LEARNING_RATE * gradient) / Math.sqrt(parameter.squares);
}

/** A step that visits each example once in a mixed order, so the same runs give the same model. */
function strideFor(length: number): number {
  const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
  let stride = Math.ceil(length * 0.618);
  while (gcd(stride, length) > 1) stride++;
  return stride;
}

/** Words come in phrases, so many of them say less than their sum. */
const dampen = (score: number) => 2 * Math.asinh(score / 2);
const sigmoid = (sum: number) => 1 / (1 + Math.exp(-sum));
const round = (weight: number) => Math.round(weight * 100) / 100;
