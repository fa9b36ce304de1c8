import type { Embedder } from 'nestjs-mnemosyne';
import { succeed } from '../support/app.js';
import type { Services } from '../support/app.js';
import { TOP } from '../support/corpus.js';
import type { Scope } from '../support/corpus.js';
import { printTable } from '../support/report.js';
import { timeSideBySide } from '../support/timing.js';
import type { TopicSource } from '../support/vectors.js';

/** Instant: "<scope> <n>" is that scope's nth query, and any other text a topic of its own. */
export function lookUpEmbedder(scopes: Scope[], topics: TopicSource): Embedder {
  const vectors = new Map(
    scopes.flatMap(({ name, queries }) => queries.map(({ vector }, i) => [`${name} ${i}`, vector])),
  );
  const lookUp = (text: string) => {
    if (!vectors.has(text)) vectors.set(text, topics(0)!.query);
    return vectors.get(text)!;
  };
  return { model: 'look-up', embed: async (texts) => texts.map(lookUp) };
}

export async function compareRecall(
  title: string,
  apps: Record<string, Services>,
  scopes: Scope[],
) {
  const table = [];
  for (const [cues, { store, memory }] of Object.entries(apps)) {
    for (const { name: scope, queries, rows } of scopes) {
      const nth = (index: number) => index % Math.min(queries.length, 60);
      const matches: number[] = [];
      const [recall, search] = await timeSideBySide([
        async (i) => {
          matches.push(
            (await succeed(memory.recall({ scope, question: `${scope} ${nth(i)}` }))).length,
          );
        },
        (i) => succeed(store.search({ scope, embedding: queries[nth(i)]!.vector, limit: TOP })),
      ]);
      table.push({
        Vectors: rows.length,
        'Cues each': cues,
        'recall p50 ms': recall!.p50,
        'recall p99 ms': recall!.p99,
        'Mean matches': matches.reduce((sum, count) => sum + count) / matches.length,
        'search p50 ms': search!.p50,
      });
    }
  }
  printTable(`${title}: recall of the top 3 beside search of the top ${TOP}`, table);
}
