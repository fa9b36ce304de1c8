import { MIGRATIONS, SCHEMA_VERSION } from '../../../migrations/index.js';
import type { IndexSettings } from '../../../migrations/migration.js';
import { digestOf } from '../../model/json.js';
import { MnemosyneException } from '../../model/result.js';
import { UnexpectedDatabaseError } from '../connection/errors.js';
import { sql } from '../connection/routine.js';
import type { Session } from '../connection/session.js';
import { routineDefinitions } from '../routines.js';
import { inMaintenance, inspect, searchPathWith, setSearchPath } from './inspect.js';
import type { Inspection } from './inspect.js';
import { requireMigratable, requireSchemaOffPath } from './requirements.js';

export interface MigrationReport {
  /** The migrations that this call ran. Empty if there were none, or another process ran them. */
  applied: string[];
  schemaVersion: number;
}

/** Held until the transaction ends, so neither a pooler nor a killed process can leak it. */
const TAKE_LOCK = sql`
  SELECT NULL FROM pg_advisory_xact_lock(hashtextextended('mnemosyne migrate', 0))`;

const CREATE_HISTORY = sql`
  CREATE TABLE mnemosyne.migrations (
    id         integer PRIMARY KEY,
    name       text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
  )`;

export async function writeSettings(session: Session, settings: Record<string, string | number>) {
  const upsert = sql`
    INSERT INTO mnemosyne.settings (key, value) SELECT * FROM json_each_text($1)
    ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
  await session.query(upsert, [JSON.stringify(settings)]);
}

/** Turns "permission denied" into what to do about it. */
async function needing<T>(remedy: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof UnexpectedDatabaseError) || error.sqlState !== '42501') throw error;
    throw new MnemosyneException('Validation', remedy, { sqlState: error.sqlState });
  }
}

async function prepareEmptyDatabase(session: Session, database: Inspection): Promise<Inspection> {
  if (!database.hasSchema) {
    const creating = session.query(sql`CREATE SCHEMA mnemosyne`);
    await needing('migrating needs the CREATE privilege on the database', creating);
  }
  if (database.pgvector.installed === null) {
    const schema = database.hasPublicSchema ? 'public' : 'mnemosyne';
    const creating = session.query(sql`CREATE EXTENSION vector SCHEMA ${schema}`);
    await needing('have a superuser run CREATE EXTENSION vector in this database', creating);
  }
  return inspect(session);
}

/** Routines are replaced in place, which keeps their grants and lets running calls finish. */
async function installRoutines(session: Session, database: Inspection): Promise<void> {
  const definitions = routineDefinitions(searchPathWith(database.pgvector.schema));
  const digest = digestOf(definitions);
  if (database.settings.routines_digest === digest) return;
  await session.query(definitions);
  await writeSettings(session, { routines_digest: digest, routines_schema: SCHEMA_VERSION });
}

/** Runs the next migration, if one is due, in the transaction that holds the lock. */
async function advance(session: Session, settings: IndexSettings, to: number, hostPath: string) {
  await session.query(TAKE_LOCK);
  let database = await inspect(session);
  requireMigratable(database, settings);

  let { schemaVersion } = database;
  const Next = schemaVersion < to ? MIGRATIONS[schemaVersion] : undefined;
  const migration = Next && new Next(settings);
  if (schemaVersion === 0) {
    requireSchemaOffPath(database, hostPath);
    database = await prepareEmptyDatabase(session, database);
    await session.query(CREATE_HISTORY);
  }
  await setSearchPath(session, searchPathWith(database.pgvector.schema));

  if (migration) {
    await migration.up(session);
    const record = sql`INSERT INTO mnemosyne.migrations (id, name) VALUES ($1, $2)`;
    await session.query(record, [++schemaVersion, migration.name]);
  }
  // On a newer schema the routines are a newer release's, and stay.
  if (schemaVersion === SCHEMA_VERSION) await installRoutines(session, database);
  return { schemaVersion, applied: migration?.name };
}

export async function migrate(
  session: Session,
  settings: IndexSettings,
  to: number,
): Promise<MigrationReport> {
  const report: MigrationReport = { applied: [], schemaVersion: 0 };
  do {
    const advancing = inMaintenance(session, (hostPath) =>
      advance(session, settings, to, hostPath),
    );
    const step = await needing(
      'migrating needs the role that owns the mnemosyne schema',
      advancing,
    );
    report.schemaVersion = step.schemaVersion;
    if (step.applied) report.applied.push(step.applied);
  } while (report.schemaVersion < to);
  return report;
}
