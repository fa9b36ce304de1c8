import { ANCHOR_TABLE } from '../../citus/cluster.js';
import type { Cluster } from '../../citus/cluster.js';
import * as result from '../../connection/result.js';
import { sql } from '../../connection/routine.js';
import type { Session } from '../../connection/session.js';
import { DELEGATED_FUNCTIONS } from '../functions.js';
import { error, findings, warning } from './finding.js';
import type { Finding } from './finding.js';

const names = result.list(result.text);
const state = result.row({
  shards: result.number,
  workers: result.number,
  strayTables: names,
  delegated: names,
  unsynced: names,
  unreachable: names,
  logsStatements: result.boolean,
});

const COLOCATION = sql`(
  SELECT colocationid FROM pg_dist_partition WHERE logicalrelid = '${ANCHOR_TABLE}'::regclass)`;
const NODES = sql`pg_dist_node WHERE isactive AND noderole = 'primary'`;
const ADDRESS = sql`concat(nodename, ':', nodeport)`;

const STATE = sql`
  SELECT ${state.of({
    shards: sql`(SELECT count(*) FROM pg_dist_shard WHERE logicalrelid = '${ANCHOR_TABLE}'::regclass)`,
    workers: sql`(SELECT count(*) FROM ${NODES} AND shouldhaveshards)`,
    strayTables: sql`ARRAY(
      SELECT relname::text FROM pg_class c LEFT JOIN pg_dist_partition ON logicalrelid = c.oid
      WHERE relnamespace = 'mnemosyne'::regnamespace AND relkind = 'r' AND CASE
        WHEN EXISTS (SELECT FROM pg_attribute WHERE (attrelid, attname) = (c.oid, 'scope'))
        THEN colocationid = ${COLOCATION} ELSE repmodel = 't' END IS NOT TRUE)`,
    delegated: sql`ARRAY(
      SELECT proname::text FROM pg_proc p JOIN pg_dist_object ON (classid, objid) = (p.tableoid, p.oid)
      WHERE pronamespace = 'mnemosyne'::regnamespace AND force_delegation
        AND colocationid = ${COLOCATION})`,
    unsynced: sql`ARRAY(SELECT ${ADDRESS} FROM ${NODES} AND NOT (hasmetadata AND metadatasynced))`,
    unreachable: sql`ARRAY(
      SELECT ${ADDRESS} FROM ${NODES} AND NOT citus_check_connection_to_node(nodename, nodeport))`,
    logsStatements: sql`EXISTS (
      SELECT FROM run_command_on_workers('SHOW log_min_error_statement')
      WHERE success AND result <> 'panic')`,
  })}`;

const DISTRIBUTE = 'run "npx nestjs-mnemosyne distribute"';

export async function checkCluster(session: Session, citus: Cluster): Promise<Finding[]> {
  if (!citus.distributed) {
    return findings('citus', `Citus ${citus.version}; the tables are on this node alone`, []);
  }
  const found = await session.select(state, STATE);
  const { shards, workers, strayTables, unsynced, unreachable } = found;
  const undelegated = DELEGATED_FUNCTIONS.filter((name) => !found.delegated.includes(name));

  return findings('citus', `Citus ${citus.version}, with ${shards} shards on ${workers} workers`, [
    ...unreachable.map((node) => error(`${node} does not answer`, 'start it, or fail it over')),
    ...unsynced.map((node) =>
      error(`${node} lacks the metadata for calls`, 'SELECT start_metadata_sync_to_all_nodes()'),
    ),
    strayTables.length > 0 &&
      error(`these tables are not spread like the rest: ${strayTables.join(', ')}`, DISTRIBUTE),
    undelegated.length > 0 &&
      error(`${undelegated.length} function(s) are not delegated to the workers`, DISTRIBUTE),
    found.logsStatements &&
      warning(
        'workers log each call that fails, with requests and payloads that no erase reaches',
        'set log_min_error_statement = panic on every node',
      ),
  ]);
}
