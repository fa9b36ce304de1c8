import { randomUUID } from 'node:crypto';
import pg from 'pg';

export const serverUrl = process.env.DATABASE_URL ?? '';

export interface BenchDatabase {
  url: string;
  pool: pg.Pool;
  drop(): Promise<void>;
}

export async function onServer(statement: string) {
  const client = new pg.Client(serverUrl);
  await client.connect();
  return (await client.query(statement).finally(() => client.end())).rows;
}

/** A database of the benchmark's own. The one in the URL is only used to create and drop it. */
export async function createDatabase(): Promise<BenchDatabase> {
  const name = `mnemosyne_bench_${randomUUID().replaceAll('-', '')}`;
  await onServer(`CREATE DATABASE ${name}`);
  // So that the peers' HNSW indexes are built in memory.
  await onServer(`ALTER DATABASE ${name} SET maintenance_work_mem = '2GB'`);
  const url = Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  const pool = new pg.Pool({ connectionString: url, idleTimeoutMillis: 0 });
  await pool.query('CREATE EXTENSION vector');
  async function drop() {
    await pool.end();
    await onServer(`DROP DATABASE ${name}`);
  }
  return { url, pool, drop };
}

/** The benchmark says when tables are vacuumed, so that it can measure before and after. */
export async function stopAutovacuum({ pool }: BenchDatabase): Promise<void> {
  const { rows } = await pool.query('SELECT relid::regclass AS name FROM pg_stat_user_tables');
  for (const { name } of rows)
    await pool.query(`ALTER TABLE ${name} SET (autovacuum_enabled = off)`);
}

/** Of the tables whose name is LIKE the pattern, with their indexes and TOAST. */
export async function bytesOnDisk({ pool }: BenchDatabase, pattern = '%'): Promise<number> {
  const { rows } = await pool.query(
    'SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE relname LIKE $1',
    [pattern],
  );
  return Number(rows[0].sum);
}
