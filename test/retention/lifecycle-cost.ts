import { randomUUID } from 'node:crypto';
import { unwrap } from 'nestjs-mnemosyne';
import { DIMENSIONS, graphOf, newScope, vectorOf } from '../support/fixtures.js';
import { everyCutoff, soon } from '../support/lifecycle.js';

/** Ten runs to a Reasonlet, with versions, children, keys, logs and two subjects among them. */
function exportOf(runs) {
  const time = (n) => new Date(Date.UTC(2020, 0) + n).toISOString();
  const subjectOf = (n) => (n % 3 === 0 ? 'ada' : 'bo');
  const ids = Array.from({ length: runs }, () => randomUUID());
  const reasonlets = ids.slice(0, runs / 10).map((id, n) => ({
    ...{ type: 'reasonlet', id, lineageId: ids[n - (n % 2)], version: n % 2 },
    ...{ parentId: n % 2 ? ids[n - 1] : undefined, status: 'active', createdAt: time(n) },
    ...{ name: 'n', graph: graphOf(`tool${n}`), authored: false, impersonal: false },
    ...{ runs: 10, successes: 10, judgedRuns: 0, judgedSuccesses: 0, lastRunNumber: 10 },
    ...{ subjectId: subjectOf(n), recentVerdicts: '', runBySeveral: true },
  }));
  const cues = reasonlets.map(({ id, createdAt, subjectId }) => ({
    ...{ type: 'cue', reasonletId: id, createdAt, subjectId, question: 'q' },
    ...{ provisional: false, redundancy: 0, embedding: vectorOf(id) },
  }));
  const executions = ids.map((id, n) => ({
    ...{ type: 'execution', id, reasonletId: ids[n % reasonlets.length], source: 'test' },
    ...{ parentExecutionId: n % 4 === 1 ? ids[n - 1] : undefined, subjectId: subjectOf(n) },
    ...{ status: 'completed', agentSuccess: true, startedAt: time(n), endedAt: time(n) },
    ...{ resumable: true, hasLeftovers: n % 2 === 0, childrenPruned: false },
    keyDigest: n.toString(16).padStart(64, '0'),
  }));
  const owners = executions
    .filter(({ hasLeftovers }) => hasLeftovers)
    .map(({ id, subjectId }) => ({ executionId: id, subjectId }));
  const records = [
    ...[...reasonlets, ...cues, ...executions],
    ...owners.map((of) => ({ type: 'input', ...of, ordinal: 0, createdAt: time(0), input: 1 })),
    ...owners.map((of) => ({
      type: 'position',
      ...of,
      nextOrdinal: 1,
      updatedAt: time(0),
      position: 1,
    })),
  ];
  const header = { type: 'header', format: 1, kind: 'scope', dimensions: DIMENSIONS };
  return [header, ...records, { type: 'end', records: records.length }].map(
    (record) => `${JSON.stringify(record)}\n`,
  );
}

const drain = async (result) => (await result).value.toArray();

/** Each runs on a freshly imported scope. */
const OPERATIONS = {
  exportScope: (store, scope, options) => drain(store.exportScope({ scope }, options)),
  exportSubject: (store, scope, options) =>
    drain(store.exportSubject({ scope, subjectId: 'ada' }, options)),
  eraseSubject: (store, scope, options) =>
    store.eraseSubject({ scope, subjectId: 'ada' }, options).then(unwrap),
  eraseScope: (store, scope, options) => store.eraseScope({ scope }, options).then(unwrap),
  dryRun: (store, scope, options) =>
    store.prune({ scope, ...everyCutoff(soon()), dryRun: true }, options).then(unwrap),
  ...Object.fromEntries(
    Object.keys(everyCutoff(null)).flatMap((cutoff) => {
      const prune = (store, where, options) =>
        store.prune({ ...where, [cutoff]: soon(), batchSize: 50 }, options).then(unwrap);
      return [
        [cutoff, (store, scope, options) => prune(store, { scope }, options)],
        [`${cutoff}, every scope`, (store, _, options) => prune(store, {}, options)],
      ];
    }),
  ),
};

/** The pages and rows that the server has read for this transaction: a cost that no load affects. */
async function reads(manager) {
  const [{ total }] = await manager.query(`
    SELECT sum(pg_stat_get_xact_blocks_fetched(oid) + pg_stat_get_xact_tuples_returned(oid)) AS total
    FROM pg_class WHERE relnamespace = 'mnemosyne'::regnamespace`);
  return Number(total);
}

/** What each operation reads for each run of a scope that has `runs`. The caller rolls back. */
export async function readsPerRun(store, manager, runs) {
  const scope = newScope();
  const costs = {};
  async function measure(name, work) {
    const before = await reads(manager);
    await work();
    costs[name] = ((await reads(manager)) - before) / runs;
  }

  await measure('importScope', () => importRuns(store, manager, scope, runs));
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    await manager.query('SAVEPOINT operation');
    await measure(name, () => operation(store, scope, { manager }));
    await manager.query('ROLLBACK TO operation');
  }
  return costs;
}

export async function importRuns(store, manager, scope, runs) {
  unwrap(await store.importScope({ scope, source: exportOf(runs) }, { manager }));
}
