import { randomUUID } from 'node:crypto';
import { unwrap } from 'nestjs-mnemosyne';
import type { ReasonletMemory, RecallInput } from 'nestjs-mnemosyne';
import type { Contender, Run } from './contender.js';

/** `ReasonletMemory` with its default settings, in a scope of its own. */
export class Product implements Contender {
  readonly name = 'Mnemosyne';
  private readonly scope = randomUUID();

  constructor(private readonly memory: ReasonletMemory) {}

  async record({ question, procedure, success }: Run): Promise<void> {
    const graph = { nodes: [{ id: 'solve', type: 'agent' }], edges: [], properties: { procedure } };
    const run = { question, graph, outcome: { success }, provenance: { source: 'evaluation' } };
    unwrap(await this.memory.remember({ scope: this.scope, ...run }));
  }

  async recall(question: string, settings?: Pick<RecallInput, 'top' | 'minSimilarity'>) {
    const matches = unwrap(await this.memory.recall({ scope: this.scope, question, ...settings }));
    return matches.map(({ reasonlet, score }) => ({
      procedure: reasonlet.graph.properties!.procedure as string,
      similarity: score.similarity,
    }));
  }

  async first(question: string, minSimilarity?: number): Promise<string | undefined> {
    return (await this.recall(question, { minSimilarity }))[0]?.procedure;
  }
}
