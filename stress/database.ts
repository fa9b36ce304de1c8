import { TestCluster } from '../test/support/cluster.js';
import { TestServer } from '../test/support/server.js';

/** Few, since a rebalance takes seconds for each. */
export const SHARDS = 6;

const SETTINGS = { log_line_prefix: '%m [%p] %e ' };

const CLUSTER_SETTINGS = {
  ...SETTINGS,
  // A transaction that a kill has left prepared keeps its locks until then, by default for a minute.
  'citus.recover_2pc_interval': '1s',
};

export type Database = TestServer | TestCluster;

export function createDatabase(citus = false): Promise<Database> {
  return citus
    ? TestCluster.create(undefined, CLUSTER_SETTINGS)
    : TestServer.create(undefined, SETTINGS);
}

/** The first is the one that takes the calls. */
export function serversOf(database: Database): TestServer[] {
  return database instanceof TestCluster ? [database.coordinator, ...database.workers] : [database];
}
