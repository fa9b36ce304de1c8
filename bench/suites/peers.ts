import type { Contender } from '../contenders/contender.js';
import { langChain } from '../contenders/langchain.js';
import { mastra } from '../contenders/mastra.js';
import { mnemosyne } from '../contenders/mnemosyne.js';
import { plainQuery } from '../contenders/plain-query.js';
import type { Grouping, Row } from '../support/corpus.js';
import type { DataSet } from '../support/data-sets.js';
import { onServer, stopAutovacuum } from '../support/database.js';
import { progress } from '../support/report.js';
import { compareSearch } from './search.js';
import { compareDisk, compareInserts, printLoads, timeLoad, timeTransfer } from './writes.js';

// LangGraph's store is left to the `conversation` suite. It orders by an aggregate of the distance, which
// no vector index can serve, so it scans the scope under any settings.

type Loads = Awaited<ReturnType<typeof timeLoad>>[];

/** Loads and vacuums each contender, and closes them all after `work`. */
export async function withLoaded<T>(
  contenders: Contender[],
  rows: Row[],
  work: (loads: Loads) => Promise<T>,
): Promise<T> {
  try {
    const loads = [];
    for (const contender of contenders) {
      progress(`Loading ${contender.name}`);
      await stopAutovacuum(contender.database);
      loads.push(await timeLoad(contender, rows));
      await contender.database.pool.query('VACUUM ANALYZE');
      await onServer('CHECKPOINT');
    }
    progress('Measuring');
    return await work(loads);
  } finally {
    for (const contender of contenders) await contender.close();
  }
}

const entrantsOf = (contenders: Contender[], by: Grouping) =>
  contenders.map((contender) => ({ contender, by }));

const othersAt = async (dimensions: number) => [
  await langChain(dimensions),
  await mastra(dimensions),
  await plainQuery(dimensions),
];

/** The top 20, with one cue to a procedure. */
export async function compareTop({ title, dimensions, rows, measured }: DataSet) {
  const contenders = [await mnemosyne({ dimensions }), ...(await othersAt(dimensions))];
  return withLoaded(contenders, rows, () =>
    compareSearch(title, entrantsOf(contenders, 'key'), measured, { name: 'top 20' }),
  );
}

/** The top 20 procedures, with 30 cues to each. LangChain is left out: it reads back every vector that it finds. */
export async function compareDistinct({ title, dimensions, rows, measured }: DataSet) {
  const contenders = [await mnemosyne({ dimensions }, 'topic'), await mastra(dimensions, 'topic')];
  const variant = { name: '20 distinct procedures with 30 cues each' };
  return withLoaded(contenders, rows, () =>
    compareSearch(title, entrantsOf(contenders, 'topic'), measured, variant),
  );
}

/** Loads, disk, searches and single writes, with one cue to a procedure. Gives the top 20's figures. */
export async function comparePeers({ title, dimensions, topics, rows, measured, scopes }: DataSet) {
  const ours = await mnemosyne({ dimensions });
  const contenders = [ours, ...(await othersAt(dimensions))];
  const entrants = entrantsOf(contenders, 'key');

  return withLoaded(contenders, rows, async (loads) => {
    await compareDisk(title, contenders, rows.length);
    const cells = await compareSearch(title, entrants, measured, { name: 'top 20' });
    await compareSearch(title, entrants, measured, { name: 'one intent of five', filtered: true });
    await compareSearch(title, entrants, measured, { name: '8 clients', clients: 8 });
    printLoads(title, contenders, loads, await timeTransfer(ours.store, scopes), rows.length);
    await onServer('CHECKPOINT');
    await compareInserts(
      title,
      contenders,
      measured.filter((_, i) => i % 2 === 1),
      topics,
    );
    return cells;
  });
}
