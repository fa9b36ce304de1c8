import { setTimeout as delay } from 'node:timers/promises';
import { onCitus } from './database.js';

/** For states that nothing signals, such as a wait for a lock or the end of a sweep. */
export async function until(condition) {
  const signal = AbortSignal.timeout(60_000);
  while (!(await condition())) await delay(5, undefined, { signal });
}

/** The sessions of the server, or of all nodes. */
export const ACTIVITY = onCitus ? 'citus_stat_activity' : 'pg_stat_activity';

/** The process ids of this database's sessions that are waiting for a lock. */
export async function blockedBackends(dataSource) {
  const rows = await dataSource.query(`
    SELECT pid FROM ${ACTIVITY}
    WHERE datname = current_database() AND wait_event_type = 'Lock'`);
  return rows.map(({ pid }) => pid);
}

/** Whether a session holds the lock on a scope, which on Citus it takes on a worker. */
export async function isAnyScopeLocked(dataSource) {
  const locks = `SELECT count(*)::text AS result FROM pg_locks JOIN pg_database d ON d.oid = database
                 WHERE (locktype, objsubid, datname) = ('advisory', 1, current_database())`;
  const counts = await dataSource.query(
    onCitus ? `SELECT result FROM run_command_on_workers($$${locks}$$)` : locks,
  );
  return counts.some(({ result }) => result > 0);
}

export function untilBlocked(dataSource, sessions = 1) {
  return until(async () => (await blockedBackends(dataSource)).length >= sessions);
}

/** Does `work` in a transaction that stays open, with its locks, until the test ends it. */
export async function holdOpen(dataSource, work) {
  const runner = dataSource.createQueryRunner();
  await runner.startTransaction();
  const value = await work(runner.manager);
  return {
    value,
    commit: () => runner.commitTransaction().finally(() => runner.release()),
    rollback: () => runner.rollbackTransaction().finally(() => runner.release()),
  };
}

/** Makes every call that reads or counts runs wait. */
export function lockCounters(dataSource) {
  return holdOpen(dataSource, (manager) => manager.query('LOCK TABLE mnemosyne.metrics'));
}
