import { innerProduct } from '../../lib/model/embedding.js';
import type { Model } from '../input/model.js';
import type { Contender, Run } from './contender.js';

/** The item with the highest finite score. */
function best<Item>(items: Iterable<Item>, scoreOf: (item: Item) => number): Item | undefined {
  let leader: Item | undefined;
  let highest = -Infinity;
  for (const item of items) {
    const score = scoreOf(item);
    if (score > highest) [leader, highest] = [item, score];
  }
  return leader;
}

/** Keeps every question that a run solved, and offers the procedure of the nearest. */
export class NearestNeighbour implements Contender {
  readonly name = 'Nearest neighbour';
  private readonly solved: { vector: Float32Array; procedure: string }[] = [];

  constructor(private readonly model: Model) {}

  record({ question, procedure, success }: Run): void {
    if (success) this.solved.push({ vector: this.model.vectorOf(question), procedure });
  }

  first(question: string): string | undefined {
    const asked = this.model.vectorOf(question);
    return best(this.solved, ({ vector }) => innerProduct(vector, asked))?.procedure;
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
    return best(this.procedures, ([, { vector, runs, successes }]) => {
      const similarity = innerProduct(vector, asked);
      // The product's own trust-weighted rate, for runs with only the agent's verdict.
      const successRate = (successes + 5) / (runs + 10);
      return similarity < 0.5 ? -Infinity : 0.5 * similarity + 0.3 * successRate;
    })?.[0];
  }
}
