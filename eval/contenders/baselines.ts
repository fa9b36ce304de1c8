import { setImmediate } from 'node:timers/promises';
import { innerProduct } from '../../lib/model/embedding.js';
import type { Model } from '../input/model.js';
import type { Contender, Run } from './contender.js';

/** The squared distance, or any value above `limit`: most vectors show early that they are far. */
function distanceWithin(a: Float32Array, b: Float32Array, limit: number): number {
  let sum = 0;
  for (let i = 0; i < a.length && sum <= limit; i++) {
    const difference = a[i]! - b[i]!;
    sum += difference * difference;
  }
  return sum;
}

/** Keeps every question that a run solved, and offers the procedure of the nearest. */
export class NearestNeighbour implements Contender {
  readonly name = 'Nearest neighbour';
  private readonly solved: { vector: Float32Array; procedure: string }[] = [];

  constructor(private readonly model: Model) {}

  record({ question, procedure, success }: Run): void {
    if (success) this.solved.push({ vector: this.model.vectorOf(question), procedure });
  }

  async first(question: string): Promise<string | undefined> {
    // Lets Ctrl-C through between the long scans.
    await setImmediate();
    const asked = this.model.vectorOf(question);
    let nearest: { distance: number; procedure?: string } = { distance: Infinity };
    for (const { vector, procedure } of this.solved) {
      const distance = distanceWithin(vector, asked, nearest.distance);
      if (distance < nearest.distance) nearest = { distance, procedure };
    }
    return nearest.procedure;
  }
}

/**
 * Keeps a procedure's first question, and above a similarity of 0.5 scores it as 0.5 similarity +
 * 0.3 success rate + 0.2 freshness. In a replay all are equally fresh, so that term drops out.
 */
export class AdditiveScore implements Contender {
  readonly name = 'One embedding, additive score';
  private readonly procedures = new Map<
    string,
    { vector: Float32Array; runs: number; successes: number }
  >();

  constructor(private readonly model: Model) {}

  record({ question, procedure, success }: Run): void {
    const vector = this.model.vectorOf(question);
    const record = this.procedures.get(procedure) ?? { vector, runs: 0, successes: 0 };
    record.runs += 1;
    record.successes += Number(success);
    this.procedures.set(procedure, record);
  }

  first(question: string): string | undefined {
    const asked = this.model.vectorOf(question);
    let best: { score: number; procedure?: string } = { score: -Infinity };
    for (const [procedure, { vector, runs, successes }] of this.procedures) {
      const similarity = innerProduct(vector, asked);
      // The product's own trust-weighted rate, for runs with only the agent's verdict.
      const score = 0.5 * similarity + (0.3 * (successes + 5)) / (runs + 10);
      if (similarity >= 0.5 && score > best.score) best = { score, procedure };
    }
    return best.procedure;
  }
}
