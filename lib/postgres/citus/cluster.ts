import { attempt, MnemosyneException, unwrap } from '../../model/result.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import type { Session } from '../connection/session.js';

/** The table that the others are colocated with. */
export const ANCHOR_TABLE = 'mnemosyne.reasonlets';

const cluster = result.row({
  version: result.text,
  isCoordinator: result.boolean,
  /** Whether `distribute` has run. */
  distributed: result.boolean,
});

/** What the migrator needs to know of a database that has the Citus extension. */
export type Cluster = result.Parsed<typeof cluster>;

const CLUSTER = sql`
  SELECT ${cluster.of({
    version: sql`(SELECT extversion FROM pg_extension WHERE extname = 'citus')`,
    isCoordinator: sql`(SELECT groupid = 0 FROM pg_dist_local_group)`,
    distributed: sql`EXISTS (
      SELECT FROM pg_dist_partition WHERE logicalrelid = to_regclass('${ANCHOR_TABLE}'))`,
  })}`;

export function inspectCluster(session: Session): Promise<Cluster> {
  return session.select(cluster, CLUSTER);
}

/** Only the coordinator can change the schema, and maintenance takes its turns by locks there. */
export function requireCoordinator(citus: Cluster | null): void {
  if (!citus || citus.isCoordinator) return;
  throw new MnemosyneException('Validation', 'this is a Citus worker: connect to the coordinator');
}

/** Citus can mix changes of tables and functions in a transaction only over one connection a node. */
export async function useOneConnectionPerNode(session: Session): Promise<void> {
  await session.query(sql`SET LOCAL citus.multi_shard_modify_mode = 'sequential'`);
}

/** Locks a table on every node, or is a `Conflict` at the time-out. One server ignores the first setting. */
export async function lockTable(session: Session, table: string, timeoutMs: number): Promise<void> {
  await session.query(sql`SET LOCAL citus.propagate_set_commands = local`);
  await session.query(sql`SET LOCAL lock_timeout = ${timeoutMs}`);
  const locked = await attempt(() =>
    session.query(sql`LOCK TABLE ${table} IN ACCESS EXCLUSIVE MODE`),
  );
  // Citus reports a worker's time-out as an internal error.
  if (!locked.ok && locked.error.detail?.sqlState === 'XX000') {
    throw new MnemosyneException('Conflict', `no lock within ${timeoutMs} ms`);
  }
  unwrap(locked);
}
