import { attempt } from '../../../model/result.js';
import { TOO_OLD } from '../../connection/errors.js';
import { listDrift } from '../drift.js';
import { inspect } from '../inspect.js';
import type { Inspection } from '../inspect.js';
import type { Maintenance } from '../maintenance.js';
import { requireRecentRelease } from '../requirements.js';
import { checkCluster } from './cluster-checks.js';
import { error, findings, warning } from './finding.js';
import type { Finding } from './finding.js';
import { checkPrivileges, readPrivileges } from './privileges.js';
import { checkIndexes, checkSchema, checkVectors } from './schema-checks.js';
import { checkServer, checkVersions } from './server-checks.js';

/** Reads only. A check is left out when an earlier finding keeps it from running. */
export async function diagnose(maintenance: Maintenance, role?: string): Promise<Finding[]> {
  const server = await maintenance.transaction(checkServer);
  const own = await maintenance.transaction((session) => readPrivileges(session));
  const asked = await maintenance.transaction((session) => readPrivileges(session, role));
  if (!own.reads) return [...server, ...checkPrivileges(own)];

  const database = await maintenance.transaction(inspect);
  const { citus } = database;
  const cluster = citus ? await maintenance.transaction((s) => checkCluster(s, citus)) : [];
  const general = [...checkVersions(database), ...server, ...cluster, ...checkPrivileges(asked)];
  if (!(await attempt(() => requireRecentRelease(database))).ok) {
    return [...general, ...findings('schema', '', [error(TOO_OLD, 'upgrade nestjs-mnemosyne')])];
  }
  const schema = checkSchema(database);
  const clusterIsBroken = cluster.some(({ severity }) => severity === 'error');
  if (database.schemaVersion === 0 || clusterIsBroken) return [...general, ...schema];

  const indexes = await maintenance.transaction((session) => checkIndexes(session, database));
  if (database.rowSecurity) {
    const hidden = warning('not checked: row-level security hides rows', 'connect as the owner');
    const unchecked = (['vectors', 'counters'] as const).map((check) => ({ check, ...hidden }));
    return [...general, ...schema, ...indexes, ...unchecked];
  }

  const callsRoutines = schema[0]?.severity === 'ok' && checkPrivileges(own)[0]?.severity === 'ok';
  return [
    ...general,
    ...schema,
    ...indexes,
    ...(callsRoutines ? await maintenance.transaction((s) => checkVectors(s, database)) : []),
    ...(await checkCounters(maintenance, database)),
  ];
}

async function checkCounters(maintenance: Maintenance, { schemaVersion }: Inspection) {
  const { length } = await maintenance.withSession(listDrift);
  const drifted = `${length} counter row(s) count less than the stored runs show`;
  const fix = 'run "npx nestjs-mnemosyne doctor --recount"';
  return findings('counters', 'none counts less than its stored runs show', [
    length > 0 &&
      error(schemaVersion < 3 ? `${drifted}, which stops migration 0003` : drifted, fix),
  ]);
}
