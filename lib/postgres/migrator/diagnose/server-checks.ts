import * as result from '../../connection/result.js';
import { sql } from '../../connection/routine.js';
import type { Session } from '../../connection/session.js';
import type { Inspection } from '../inspect.js';
import { findServerProblem, isOlder } from '../requirements.js';
import { error, findings, warning } from './finding.js';
import type { Finding } from './finding.js';

const RECOMMENDED_PGVECTOR = '0.8.4';

export function checkVersions(database: Inspection): Finding[] {
  const problem = findServerProblem(database);
  const { installed, available } = database.pgvector;
  const version = installed ?? available ?? '';
  const update = 'ALTER EXTENSION vector UPDATE';
  return findings(
    'versions',
    `PostgreSQL ${database.postgres.version} with pgvector ${version}`,
    problem
      ? [error(problem, 'use a server and a database that meet this requirement')]
      : [
          isOlder(available ?? version, RECOMMENDED_PGVECTOR) &&
            warning(
              `pgvector ${version} lacks later fixes to HNSW indexes`,
              `install pgvector ${RECOMMENDED_PGVECTOR} or later on the server, then run ${update}`,
            ),
          isOlder(version, available ?? version) &&
            warning(`the server has pgvector ${available}, but this database ${version}`, update),
        ],
  );
}

const SERVER_SETTINGS = sql`
  SELECT json_object_agg(name, setting) FROM pg_settings
  WHERE name IN ('autovacuum', 'fsync', 'default_transaction_read_only', 'log_statement',
                 'log_min_duration_statement', 'log_parameter_max_length',
                 'log_parameter_max_length_on_error')`;

export async function checkServer(session: Session): Promise<Finding[]> {
  const server = await session.select(result.document<Record<string, string>>(), SERVER_SETTINGS);
  const standby = await session.select(result.boolean, sql`SELECT to_json(pg_is_in_recovery())`);
  const logsCalls = server.log_statement === 'all' || server.log_min_duration_statement !== '-1';
  const logged =
    'the server logs parameters, which hold requests and payloads that no erase reaches';
  return findings('server', 'it takes writes, vacuums, and logs no parameters', [
    (standby || server.default_transaction_read_only === 'on') &&
      error(
        'this connection is read-only',
        'connect to the primary, with default_transaction_read_only = off',
      ),
    server.autovacuum === 'off' &&
      warning(
        'autovacuum is off, so searches slow down as dead rows gather',
        'set autovacuum = on',
      ),
    server.fsync === 'off' &&
      warning('fsync is off, so a crash can corrupt the database', 'set fsync = on'),
    logsCalls &&
      server.log_parameter_max_length !== '0' &&
      warning(logged, 'set log_parameter_max_length = 0'),
    server.log_parameter_max_length_on_error !== '0' &&
      warning(logged, 'set log_parameter_max_length_on_error = 0'),
  ]);
}
