import { captureOf, startMnemosyne, succeed } from '../support/app.js';
import { makeScope } from '../support/corpus.js';
import { addLeftovers, addRuns } from '../support/history.js';
import { printTable } from '../support/report.js';
import { elapsedMs } from '../support/timing.js';
import { clusteredTopics } from '../support/vectors.js';

const CUTOFF = new Date('2021-01-01');
const scope = 'tenant';

async function timePrune(kind: 'inputs' | 'runs', rows: number) {
  const { store, database, close } = await startMnemosyne({ dimensions: 384 });
  try {
    const [row] = makeScope(scope, 1, clusteredTopics(384)).rows;
    const { reasonletId } = await succeed(store.remember(captureOf(row!)));
    if (kind === 'runs') await addRuns(database, scope, reasonletId, rows);
    else await addLeftovers(database, scope, rows);
    await database.pool.query('VACUUM ANALYZE');

    let peakHeap = 0;
    const onProgress = () => (peakHeap = Math.max(peakHeap, process.memoryUsage().heapUsed));
    const policy =
      kind === 'runs' ? { executionsEndedBefore: CUTOFF } : { leftoversEndedBefore: CUTOFF };
    const ms = await elapsedMs(async () => {
      const pruned = await succeed(store.prune({ ...policy, onProgress }));
      const cleared = kind === 'runs' ? pruned.executions : pruned.leftovers.inputs;
      if (cleared !== rows) throw new Error(`pruned ${cleared} of ${rows} rows`);
    });
    return {
      Pruned: kind,
      Rows: rows,
      'Rows per second': (1000 * rows) / ms,
      'Peak heap MB': peakHeap / 1e6,
    };
  } finally {
    await close();
  }
}

export async function timeRetention(): Promise<void> {
  const table = [];
  for (const kind of ['inputs', 'runs'] as const) {
    for (const rows of [100_000, 1_000_000]) table.push(await timePrune(kind, rows));
  }
  printTable('Pruning with default batches', table);
}
