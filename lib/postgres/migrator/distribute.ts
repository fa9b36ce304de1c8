import { SCHEMA_VERSION } from '../../../migrations/index.js';
import { MnemosyneException } from '../../model/result.js';
import { ANCHOR_TABLE, requireCoordinator, useOneConnectionPerNode } from '../citus/cluster.js';
import { distributeTables } from '../citus/distribute.js';
import { NOT_MIGRATED } from '../connection/errors.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import { ROUTINES_VERSION } from '../connection/routines-version.js';
import type { Session } from '../connection/session.js';
import { installFunctions } from './functions.js';
import { inMaintenance, inspect, searchPathWith, setSearchPath } from './inspect.js';
import type { Inspection } from './inspect.js';
import { TAKE_LOCK, WAIT_FOR_CALLS, withRemedy } from './migrate.js';
import { isOlder, requireRecentRelease } from './requirements.js';

export interface DistributionReport {
  /** How many shards the scopes are spread over. */
  shards: number;
}

const OLDEST_CITUS = '14.0';

const COUNT_SHARDS = sql`
  SELECT to_json(count(*)) FROM pg_dist_shard WHERE logicalrelid = '${ANCHOR_TABLE}'::regclass`;

function findProblem({ citus, settings, schemaVersion }: Inspection): string | undefined {
  if (!citus) return 'this database has no Citus: have a superuser run CREATE EXTENSION citus';
  if (isOlder(citus.version, OLDEST_CITUS)) {
    return `Citus ${OLDEST_CITUS} or later is required, but found ${citus.version}`;
  }
  if (Number(settings.routines_version) > ROUTINES_VERSION) {
    return 'a later release has migrated this database: distribute it with that one';
  }
  return schemaVersion < SCHEMA_VERSION ? NOT_MIGRATED : undefined;
}

/** One transaction. A second run finds the tables spread, and delegates the functions anew. */
export function distribute(session: Session, shards?: number): Promise<DistributionReport> {
  const distributing = inMaintenance(session, async () => {
    await session.query(TAKE_LOCK);
    const database = await inspect(session);
    requireRecentRelease(database);
    requireCoordinator(database.citus);
    const problem = findProblem(database);
    if (problem) throw new MnemosyneException('Validation', problem);

    await useOneConnectionPerNode(session);
    await setSearchPath(session, searchPathWith(database.pgvector.schema));
    await session.query(WAIT_FOR_CALLS);
    await distributeTables(session, shards);
    await installFunctions(session, await inspect(session));
    return { shards: await session.select(result.number, COUNT_SHARDS) };
  });
  return withRemedy('distributing needs the role that owns the mnemosyne schema', distributing);
}
