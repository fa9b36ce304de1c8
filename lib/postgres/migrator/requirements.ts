import { SCHEMA_VERSION } from '../../../migrations/index.js';
import type { IndexSettings } from '../../../migrations/migration.js';
import { misconfigured, MnemosyneException } from '../../model/result.js';
import { requireCoordinator } from '../citus/cluster.js';
import { TOO_OLD } from '../connection/errors.js';
import { snakeCase } from '../connection/routine.js';
import { ROUTINES_VERSION } from '../connection/routines-version.js';
import type { Inspection } from './inspect.js';

const OLDEST_POSTGRES = 15;
const OLDEST_PGVECTOR = '0.8.0';

export function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, 'en', { numeric: true }) < 0;
}

export function findServerProblem({ postgres, pgvector }: Inspection): string | undefined {
  if (postgres.number < OLDEST_POSTGRES * 10_000) {
    return `PostgreSQL ${OLDEST_POSTGRES} or later is required, but found ${postgres.version}`;
  }
  if (postgres.encoding !== 'UTF8' && postgres.encoding !== 'SQL_ASCII') {
    return `the database's encoding must be UTF8, but found ${postgres.encoding}`;
  }
  const version = pgvector.installed ?? pgvector.available;
  if (version === null) {
    return (
      `pgvector is not installed on the server: install pgvector ${OLDEST_PGVECTOR} or later ` +
      '(https://github.com/pgvector/pgvector#installation)'
    );
  }
  if (isOlder(version, OLDEST_PGVECTOR)) {
    return (
      `pgvector ${OLDEST_PGVECTOR} or later is required, but found ${version}: ` +
      'upgrade it, then run ALTER EXTENSION vector UPDATE'
    );
  }
  return undefined;
}

const HOW_TO_CHANGE = {
  dimensions: 'reembed()',
  hnswM: 'rebuildIndex()',
  hnswEfConstruction: 'rebuildIndex()',
} satisfies Record<keyof IndexSettings, string>;

function findSettingsProblem({ settings }: Inspection, wanted: IndexSettings): string | undefined {
  for (const [option, method] of Object.entries(HOW_TO_CHANGE)) {
    const fixed = settings[snakeCase(option)];
    const value = wanted[option as keyof IndexSettings];
    if (fixed !== undefined && Number(fixed) !== value) {
      return `${option} is ${value}, but the database has ${fixed}; ${method} changes it`;
    }
  }
  return undefined;
}

export function requireRecentRelease({ settings }: Inspection): void {
  const schemaIsTooNew = Number(settings.min_binary_schema ?? 0) > SCHEMA_VERSION;
  if (schemaIsTooNew || Number(settings.min_routines_version ?? 0) > ROUTINES_VERSION) {
    throw misconfigured(TOO_OLD);
  }
}

export function requireMigratable(database: Inspection, wanted: IndexSettings): void {
  requireRecentRelease(database);
  requireCoordinator(database.citus);
  const problem = findServerProblem(database) ?? findSettingsProblem(database, wanted);
  if (problem) throw new MnemosyneException('Validation', problem);
}

/** The default search path starts with the schema that has the role's name, once there is one. */
export function requireSchemaOffPath({ role }: Inspection, hostPath: string): void {
  if (role !== 'mnemosyne' || !hostPath.includes('$user')) return;
  throw new MnemosyneException(
    'Validation',
    'the role is named mnemosyne, so the schema mnemosyne would hide its own tables: ' +
      'run ALTER ROLE mnemosyne SET search_path = public, and connect again',
  );
}
