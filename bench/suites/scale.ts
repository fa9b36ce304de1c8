import pgvector from 'pgvector';
import { mnemosyne } from '../contenders/mnemosyne.js';
import { load, succeed } from '../support/app.js';
import { makeScope, TOP } from '../support/corpus.js';
import type { Scope } from '../support/corpus.js';
import { bytesOnDisk, onServer } from '../support/database.js';
import { lookUpEmbedder } from '../support/look-up-embedder.js';
import { printTable, progress, times } from '../support/report.js';
import { elapsedMs, percentile, sum, timeInTurns } from '../support/timing.js';
import { clusteredTopics } from '../support/vectors.js';
import { FIRST_WARM_UP, measure, QUERIES, TURNS } from './search.js';

const SCOPES = 2_000;
const DIMENSIONS = 384;
/** These scopes are also timed in a database of their own, where only the last uses the HNSW index. */
const COMPARED = [100, 1_000, 5_000, 26_000];
/** Ranges of scope sizes. */
const FIRST_SEARCHED = [
  [0, 1_000],
  [1_000, 8_000],
  [8_000, Infinity],
] as const;

type Loaded = Awaited<ReturnType<typeof mnemosyne>>;

/** Sizes that fall as 1 / (rank + 4), and sum to `cues`. */
function skewedSizes(cues: number): number[] {
  const weights = Array.from({ length: SCOPES }, (_, rank) => 1 / (rank + 4));
  const total = sum(weights);
  return weights.map((weight) => Math.round((cues * weight) / total));
}

/** Builds the index once at the end, since filling it cue by cue would take most of the time. */
async function fill(contender: Loaded, scopes: IterableIterator<Scope>): Promise<void> {
  const { pool } = contender.database;
  await pool.query('DROP INDEX mnemosyne.cue_sketches_hnsw');
  async function writer() {
    for (const { rows } of scopes) await load(contender.store, rows);
  }
  await Promise.all([writer(), writer()]);
  progress('Indexing');
  await succeed(contender.migrator.rebuildIndex());
  await pool.query('VACUUM ANALYZE');
  await onServer('CHECKPOINT');
}

/** Times `search` and `recall` in each database, and gives a row of the table. */
async function timeScope(contenders: Loaded[], scope: Scope) {
  const entrants = contenders.map((contender) => ({ contender, by: 'key' as const }));
  const searches = await measure(entrants, scope, { name: 'top 20' }, FIRST_WARM_UP / 4);
  const questions = Math.min(QUERIES, scope.queries.length);
  const recalls = await timeInTurns(
    contenders.map(
      ({ memory }) =>
        (turn) =>
          succeed(
            memory.recall({ scope: scope.name, question: `${scope.name} ${turn % questions}` }),
          ),
    ),
    TURNS,
  );
  const overAlone = ([among, alone]: { p50: number }[]) => alone && times(among!.p50 / alone.p50);
  return {
    Vectors: scope.rows.length,
    'search p50 ms': searches[0]!.p50,
    'p99 ms': searches[0]!.p99,
    Recall: searches[0]!.recall.toFixed(3),
    'Of its time alone': overAlone(searches),
    'recall p50 ms': recalls[0]!.p50,
    'Of that alone': overAlone(recalls),
  };
}

/** One search in each of many scopes, whose pages no earlier search has brought into memory. */
async function timeFirstSearches({ store, database: { pool } }: Loaded, sizes: number[]) {
  const table = [];
  for (const [least, most] of FIRST_SEARCHED) {
    const [first, second]: [number[], number[]] = [[], []];
    for (const [rank, size] of sizes.entries()) {
      if (size < least || size >= most) continue;
      const scope = `rank-${rank}`;
      const { rows } = await pool.query(
        'SELECT embedding FROM mnemosyne.cue_vectors WHERE scope = $1 LIMIT 1',
        [scope],
      );
      const embedding = pgvector.fromSql(rows[0].embedding);
      const search = () => succeed(store.search({ scope, embedding, limit: TOP }));
      first.push(await elapsedMs(search));
      second.push(await elapsedMs(search));
    }
    table.push({
      'Cues, from': least,
      Scopes: first.length,
      'p50 ms': percentile(first, 0.5),
      'p99 ms': percentile(first, 0.99),
      'Again, p50 ms': percentile(second, 0.5),
    });
  }
  printTable("Each scope's first search", table);
}

/** Single writes, while a scope grows past the size at which it moves into the HNSW index. */
async function timeGrowth(contender: Loaded) {
  const { rows } = makeScope('growing', 14_000, clusteredTopics(DIMENSIONS, 0, 'growing'));
  await load(contender.store, rows.splice(0, 5_000));
  const latencies: number[] = [];
  for (const row of rows) latencies.push(await elapsedMs(() => contender.insert(row)));
  const [p50, p99, max] = [0.5, 0.99, 1].map((share) => percentile(latencies, share));
  printTable('Each write while a scope grows from 5,000 to 14,000 cues', [
    { 'p50 ms': p50, 'p99 ms': p99, 'Slowest ms': max },
  ]);
}

export async function checkScale(cues: number): Promise<void> {
  const topics = clusteredTopics(DIMENSIONS);
  const [largestSize, ...sizes] = skewedSizes(cues - sum(COMPARED));
  const compared = COMPARED.map((size) => makeScope(`of-${size}`, size, topics));
  const largest = makeScope('largest', largestSize!, topics);
  function* everyScope() {
    yield* [...compared, largest];
    for (const [rank, size] of sizes.entries()) {
      if (rank % 250 === 0) progress(`Loading scope ${rank} of ${SCOPES}`);
      yield makeScope(`rank-${rank}`, size, topics);
    }
  }

  const embedder = lookUpEmbedder([...compared, largest], clusteredTopics(DIMENSIONS, 0, 'other'));
  const options = { dimensions: DIMENSIONS, embedder };
  const [among, alone] = [await mnemosyne(options), await mnemosyne(options)];
  try {
    await fill(among, everyScope());
    await fill(alone, compared.values());
    const table = [];
    for (const scope of compared) table.push(await timeScope([among, alone], scope));
    table.push(await timeScope([among], largest));
    printTable(`${cues.toLocaleString('en')} cues in ${SCOPES.toLocaleString('en')} scopes`, table);
    printTable('Their size', [
      {
        'GB on disk': (await bytesOnDisk(among.database)) / 1e9,
        'Of which sketches': (await bytesOnDisk(among.database, 'cue_sketches')) / 1e9,
      },
    ]);
    await timeFirstSearches(among, sizes);
    await timeGrowth(among);
  } finally {
    await among.close();
    await alone.close();
  }
}
