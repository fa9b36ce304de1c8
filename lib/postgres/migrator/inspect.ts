import { sql } from '../connection/routine.js';
import type { Session } from '../connection/session.js';

/** What the migrator needs to know of a database, in any state. */
export interface Inspection {
  postgres: { version: string; number: number; encoding: string };
  pgvector: {
    installed: string | null;
    available: string | null;
    /** Quoted as an identifier. */
    schema: string | null;
  };
  role: string;
  hasSchema: boolean;
  hasPublicSchema: boolean;
  schemaVersion: number;
  settings: Partial<Record<string, string>>;
}

const SERVER = sql`
  SELECT json_build_object(
    'postgres', json_build_object(
      'version', split_part(current_setting('server_version'), ' ', 1),
      'number', current_setting('server_version_num')::integer,
      'encoding', current_setting('server_encoding')),
    'pgvector', json_build_object(
      'installed', (SELECT extversion FROM pg_extension WHERE extname = 'vector'),
      'available', (SELECT default_version FROM pg_available_extensions WHERE name = 'vector'),
      'schema', (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')),
    'role', current_user,
    'hasSchema', EXISTS (SELECT FROM pg_namespace WHERE nspname = 'mnemosyne'),
    'hasPublicSchema', EXISTS (SELECT FROM pg_namespace WHERE nspname = 'public'),
    'hasHistory', EXISTS (
      SELECT FROM pg_tables WHERE (schemaname, tablename) = ('mnemosyne', 'migrations')))`;

const HISTORY = sql`
  SELECT json_build_object(
    'schemaVersion', (SELECT max(id) FROM mnemosyne.migrations),
    'settings', (SELECT json_object_agg(key, value) FROM mnemosyne.settings))`;

export async function inspect(session: Session): Promise<Inspection> {
  const { hasHistory, ...server } = (await session.query(SERVER)) as Inspection & {
    hasHistory: boolean;
  };
  const history = hasHistory ? ((await session.query(HISTORY)) as object) : undefined;
  return { ...server, schemaVersion: 0, settings: {}, ...history };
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
    const hostPath = (await session.query(current)) as string;
    await setSearchPath(session, searchPathWith(null));
    const value = await work(hostPath);
    // The transaction may be the caller's, and go on.
    await setSearchPath(session, hostPath);
    return value;
  });
}
