import { inspectCluster } from '../citus/cluster.js';
import type { Cluster } from '../citus/cluster.js';
import { ROW_SECURITY_APPLIES } from '../connection/borrow.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import type { Session } from '../connection/session.js';

const postgres = result.row({ version: result.text, number: result.number, encoding: result.text });

const pgvector = result.row({
  installed: result.nullable(result.text),
  available: result.nullable(result.text),
  /** Quoted as an identifier. */
  schema: result.nullable(result.text),
});

const server = result.row({
  postgres,
  pgvector,
  role: result.text,
  hasSchema: result.boolean,
  hasPublicSchema: result.boolean,
  hasHistory: result.boolean,
  hasCitus: result.boolean,
});

const history = result.row({
  schemaVersion: result.number,
  settings: result.document<Partial<Record<string, string>>>(),
  /** Whether policies limit what this role sees. */
  rowSecurity: result.boolean,
});

/** What the migrator needs to know of a database, in any state. */
export type Inspection = result.Parsed<typeof server> &
  result.Parsed<typeof history> & { citus: Cluster | null };

const SERVER = sql`
  SELECT ${server.of({
    postgres: postgres.of({
      version: sql`split_part(current_setting('server_version'), ' ', 1)`,
      number: sql`current_setting('server_version_num')::integer`,
      encoding: sql`current_setting('server_encoding')`,
    }),
    pgvector: pgvector.of({
      installed: sql`(SELECT extversion FROM pg_extension WHERE extname = 'vector')`,
      available: sql`(SELECT default_version FROM pg_available_extensions WHERE name = 'vector')`,
      schema: sql`(SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')`,
    }),
    role: 'current_user',
    hasCitus: sql`EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')`,
    hasSchema: sql`EXISTS (SELECT FROM pg_namespace WHERE nspname = 'mnemosyne')`,
    hasPublicSchema: sql`EXISTS (SELECT FROM pg_namespace WHERE nspname = 'public')`,
    hasHistory: sql`
      EXISTS (SELECT FROM pg_tables WHERE (schemaname, tablename) = ('mnemosyne', 'migrations'))`,
  })}`;

const HISTORY = sql`
  SELECT ${history.of({
    schemaVersion: sql`(SELECT max(id) FROM mnemosyne.migrations)`,
    settings: sql`(SELECT json_object_agg(key, value) FROM mnemosyne.settings)`,
    rowSecurity: ROW_SECURITY_APPLIES,
  })}`;

export async function inspect(session: Session): Promise<Inspection> {
  const basics = await session.select(server, SERVER);
  const found = { ...basics, citus: basics.hasCitus ? await inspectCluster(session) : null };
  if (found.hasHistory) return { ...found, ...(await session.select(history, HISTORY)) };
  return { ...found, schemaVersion: 0, settings: {}, rowSecurity: false };
}

export async function writeSettings(session: Session, settings: Record<string, string | number>) {
  const upsert = sql`
    INSERT INTO mnemosyne.settings (key, value) SELECT * FROM json_each_text($1)
    ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
  await session.query(upsert, [JSON.stringify(settings)]);
}

export function searchPathWith(vectorSchema: string | null): string {
  return ['pg_catalog', vectorSchema, 'pg_temp'].filter(Boolean).join(', ');
}

export async function setSearchPath(session: Session, searchPath: string): Promise<void> {
  const change = sql`SELECT pg_catalog.to_json(pg_catalog.set_config('search_path', $1, true))`;
  await session.query(change, [searchPath]);
}

/** Runs maintenance SQL in one transaction, in which the host's search path plays no part. */
export function inMaintenance<T>(
  session: Session,
  work: (hostPath: string) => Promise<T>,
): Promise<T> {
  return session.atomically(async () => {
    const current = sql`SELECT pg_catalog.to_json(pg_catalog.current_setting('search_path'))`;
    const hostPath = await session.select(result.text, current);
    await setSearchPath(session, searchPathWith(null));
    const value = await work(hostPath);
    // The transaction may be the caller's, and go on.
    await setSearchPath(session, hostPath);
    return value;
  });
}
