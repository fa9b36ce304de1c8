import pg from 'pg';
import type { DataSource, EntityManager, QueryRunner } from 'typeorm';
import { connectionLost, translateError, translateHostError } from './errors.js';
import { requirePlainPg } from './pg-internals.js';
import { sql } from './sql.js';

/** What pg's pool has unless it is told otherwise. */
const DEFAULT_POOL_SIZE = 10;

export type Borrowed = [client: pg.PoolClient, giveBack: (discard: boolean) => void];

export function poolOptions({ options }: DataSource): pg.PoolConfig & { max: number } {
  const extra = options.extra as pg.PoolConfig | undefined;
  const { poolSize } = options as { poolSize?: number };
  return { ...extra, max: extra?.max ?? poolSize ?? DEFAULT_POOL_SIZE };
}

/** As the `driver` option of a `DataSource`, this keeps TypeORM from choosing pg-native. */
export const PLAIN_PG: object = { ...pg, native: null };

/** Throws if TypeORM has chosen pg-native for this `DataSource`. */
export function requireSupportedDriver({ driver }: DataSource): void {
  const { postgres } = driver as unknown as { postgres: typeof pg };
  requirePlainPg(new postgres.Client());
}

/** A released connection may already be serving someone else's transaction. */
export function requireOpen({ isReleased, isTransactionActive }: QueryRunner): void {
  if (!isReleased) return;
  // TypeORM releases a connection that fails, and leaves its transaction marked as active.
  throw isTransactionActive
    ? connectionLost()
    : new Error("The manager's transaction has ended and its connection was released");
}

/** The manager's own connection if it has one, or else one from the pool of its `DataSource`. */
export async function borrow(manager: EntityManager, replica = false): Promise<Borrowed> {
  const { queryRunner, connection } = manager;
  let borrowed: Borrowed;
  try {
    if (queryRunner) borrowed = [(await queryRunner.connect()) as pg.PoolClient, () => undefined];
    else if (replica) borrowed = (await connection.driver.obtainSlaveConnection()) as Borrowed;
    else borrowed = (await connection.driver.obtainMasterConnection()) as Borrowed;
  } catch (error) {
    throw translateError(error);
  }
  try {
    requirePlainPg(borrowed[0]);
  } catch (error) {
    borrowed[1](false);
    throw error;
  }
  return borrowed;
}

/** An expression. It reads only the catalog, so it works before the first migration too. */
export const ROW_SECURITY_APPLIES = sql`
  coalesce(pg_catalog.row_security_active(pg_catalog.to_regclass('mnemosyne.cues')), false)`;

const SESSION = sql`SELECT current_user AS role, ${ROW_SECURITY_APPLIES} AS "rowSecurity"`;

/**
 * Gives a manager on which we may open a transaction. On a query runner outside a transaction, the
 * host's own statements would join ours and be rolled back with it. So another connection of the
 * pool is used, unless the pool has no other, or its role or row-level security could differ.
 */
export async function managerForTransactions(
  manager: EntityManager,
): Promise<EntityManager | undefined> {
  const { queryRunner, connection } = manager;
  if (!queryRunner || queryRunner.isTransactionActive) return manager;
  if (poolOptions(connection).max === 1) return undefined;

  const sessionOf = (of: EntityManager) =>
    of.query<[{ role: string; rowSecurity: boolean }]>(SESSION).catch((error: unknown) => {
      throw translateHostError(error);
    });
  const [[own], [other]] = await Promise.all([sessionOf(manager), sessionOf(connection.manager)]);
  return own.role === other.role && !own.rowSecurity ? connection.manager : undefined;
}
