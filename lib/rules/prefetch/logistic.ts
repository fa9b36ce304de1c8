import { FEATURES } from './features.js';
import type { PrefetchEvidence } from './prefetch-rule.js';

export const T = {
  epochs: 4,
  rate: 0.3,
  word: 0.3,
  weights: 96,
  threshold: 0.5,
  examples: 800,
  horizon: 99,
  l2: 0,
  nearly: 0.9,
  perTool: 4,
};

export type Model = PrefetchEvidence['model'];

export interface Features {
  /** There are many, and each says little, so they learn more slowly. */
  words: number[];
  others: number[];
}

export interface Example extends Features {
  isPositive: boolean;
  /** How many examples it stands for. */
  weight: number;
  subject: number;
}

const weights = new Float32Array(FEATURES);
const squares = new Float32Array(FEATURES);
const subjects = new Uint16Array(FEATURES);
const lastSubject = new Int32Array(FEATURES);
const counts = new Float32Array(FEATURES);

/** Logistic regression by AdaGrad. Takes the examples of one subject next to each other. */
export function fit(examples: Example[], leastSubjects: number): Model {
  const seen: number[] = [];
  for (const { words, others, subject } of examples) {
    for (const group of [words, others]) {
      for (const feature of group) {
        if (subjects[feature] === 0) seen.push(feature);
        else if (lastSubject[feature] === subject) continue;
        subjects[feature]!++;
        lastSubject[feature] = subject;
      }
    }
  }
  for (const feature of seen) counts[feature] = subjects[feature]! >= leastSubjects ? 1 : 0;

  let bias = 0;
  const train = (epochs: number) => {
    let biasSquares = 0;
    const stride = strideFor(examples.length);
    for (let step = 0; step < epochs * examples.length; step++) {
      const { words, others, isPositive, weight } = examples[(step * stride) % examples.length]!;
      let sum = bias;
      for (const feature of words) sum += weights[feature]!;
      for (const feature of others) sum += weights[feature]!;
      const error = weight * (Number(isPositive) - sigmoid(sum));
      if (Math.abs(error) < 0.01) continue;
      biasSquares += error * error;
      bias += (T.rate * error) / Math.sqrt(biasSquares + 0.1);
      update(words, error, T.rate * T.word);
      update(others, error, T.rate);
    }
  };
  train(T.epochs);
  const importance = (feature: number) => Math.abs(weights[feature]!) * squares[feature]! ** 0.25;
  const ranked = seen
    .filter((feature) => counts[feature])
    .sort((a, b) => importance(b) - importance(a));
  for (const feature of ranked.slice(T.weights)) counts[feature] = weights[feature] = 0;
  train(T.epochs / 2);

  const round = (weight: number) => Math.round(weight * 100) / 100;
  const kept = ranked.slice(0, T.weights).map((f): [number, number] => [f, round(weights[f]!)]);
  for (const feature of seen) weights[feature] = squares[feature] = subjects[feature] = 0;
  return { bias: round(bias), weights: kept.filter(([, weight]) => weight !== 0) };
}

function update(features: number[], error: number, rate: number): void {
  for (const feature of features) {
    if (!counts[feature]) continue;
    squares[feature]! += error * error;
    weights[feature]! += (rate * error) / Math.sqrt(squares[feature]! + 0.1);
  }
}

/** A step that visits each example once in a mixed order, with no randomness. */
function strideFor(length: number): number {
  const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
  let stride = Math.ceil(length * 0.618);
  while (gcd(stride, length) > 1) stride++;
  return stride;
}

export function predictorOf(model: Model): (features: Features) => number {
  const known = new Map(model.weights);
  return ({ words, others }) => {
    let sum = model.bias;
    for (const feature of words) sum += known.get(feature) ?? 0;
    for (const feature of others) sum += known.get(feature) ?? 0;
    return sigmoid(sum);
  };
}

function sigmoid(sum: number): number {
  return 1 / (1 + Math.exp(-sum));
}
