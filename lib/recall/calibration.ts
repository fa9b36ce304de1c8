import { innerProduct } from '../model/embedding.js';

/** Requests that have nothing in common but being requests. */
export const UNRELATED_QUESTIONS = [
  'How long should I bake a loaf of sourdough?',
  'My laptop will not connect to the office printer',
  'Book a window seat on the night train to Vienna',
  'what is the interest on a five year mortgage',
  'Why are the leaves of my lemon tree turning yellow?',
  'I need to move my dentist appointment',
  'Who won the rugby world cup in 2003?',
  'please translate this contract into Japanese',
  'The parcel arrived with a broken lid',
  'Which chords are in the key of E minor?',
  'is it safe for a puppy to eat grapes',
  'Explain how a volcano forms',
];

/**
 * Puts every model on one scale, on which unrelated questions are 0 and equal ones are 1. Some
 * models give unrelated texts a cosine near 0, and others one above 0.7.
 */
export class SimilarityScale {
  constructor(readonly unrelated: number) {}

  static measure(unitVectors: Float32Array[]): SimilarityScale {
    const similarities = unitVectors.flatMap((vector, index) =>
      unitVectors.slice(index + 1).map((other) => innerProduct(vector, other)),
    );
    const mean = similarities.reduce((sum, value) => sum + value) / similarities.length;
    // A stand-in model may give every unknown text one vector, which says nothing of its scale.
    return new SimilarityScale(mean > 1 - 1e-6 ? 0 : mean);
  }

  toCloseness(cosine: number): number {
    return (cosine - this.unrelated) / (1 - this.unrelated);
  }

  toCosine(closeness: number): number {
    return this.unrelated + closeness * (1 - this.unrelated);
  }
}
