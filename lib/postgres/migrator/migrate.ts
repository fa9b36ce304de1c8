import { MIGRATIONS } from '../../../migrations/index.js';
import type { IndexSettings } from '../../../migrations/migration.js';
import { MnemosyneException } from '../../model/result.js';
import { useOneConnectionPerNode } from '../citus/cluster.js';
import { distributeTables } from '../citus/distribute.js';
import { UnexpectedDatabaseError } from '../connection/errors.js';
import { sql } from '../connection/routine.js';
import type { Session } from '../connection/session.js';
import { functionsAreDue, installFunctions } from './functions.js';
import { inMaintenance, inspect, searchPathWith, setSearchPath } from './inspect.js';
import type { Inspection } from './inspect.js';
import { requireMigratable, requireSchemaOffPath } from './requirements.js';

export interface MigrationReport {
  /** The migrations that this call ran. Empty if there were none, or another process ran them. */
  applied: string[];
  schemaVersion: number;
}

/** Held until the transaction ends, so neither a pooler nor a killed process can leak it. */
export const TAKE_LOCK = sql`
  SELECT NULL FROM pg_advisory_xact_lock(hashtextextended('mnemosyne migrate', 0))`;

/** Every call reads the settings first, so after this none holds a lock that could deadlock with ours. */
export const WAIT_FOR_CALLS = sql`LOCK TABLE mnemosyne.settings IN ACCESS EXCLUSIVE MODE`;

const CREATE_HISTORY = sql`
  CREATE TABLE mnemosyne.migrations (
    id         integer PRIMARY KEY,
    name       text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
  )`;

/** Turns "permission denied" into what to do about it. */
export async function withRemedy<T>(remedy: string, work: Promise<T>): Promise<T> {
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
    await withRemedy('migrating needs the CREATE privilege on the database', creating);
  }
  if (database.pgvector.installed === null) {
    const schema = database.hasPublicSchema ? 'public' : 'mnemosyne';
    const creating = session.query(sql`CREATE EXTENSION vector SCHEMA ${schema}`);
    await withRemedy('have a superuser run CREATE EXTENSION vector in this database', creating);
  }
  return inspect(session);
}

/** Runs the next migration, if one is due, in the transaction that holds the lock. */
async function advance(session: Session, settings: IndexSettings, to: number, hostPath: string) {
  await session.query(TAKE_LOCK);
  let database = await inspect(session);
  requireMigratable(database, settings);
  if (database.citus) await useOneConnectionPerNode(session);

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
    if (schemaVersion > 0) await session.query(WAIT_FOR_CALLS);
    await session.withQueryRunner((runner) => migration.up(runner));
    if (database.citus?.distributed) await distributeTables(session);
    const record = sql`INSERT INTO mnemosyne.migrations (id, name) VALUES ($1, $2)`;
    await session.query(record, [++schemaVersion, migration.id]);
  }
  if (functionsAreDue({ ...database, schemaVersion })) await installFunctions(session, database);
  return { schemaVersion, applied: migration?.id };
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
    const step = await withRemedy(
      'migrating needs the role that owns the mnemosyne schema',
      advancing,
    );
    report.schemaVersion = step.schemaVersion;
    if (step.applied) report.applied.push(step.applied);
  } while (report.schemaVersion < to);
  return report;
}
