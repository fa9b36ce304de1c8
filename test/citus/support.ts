import { afterAll, beforeAll } from '@jest/globals';
import { boot } from '../support/app.js';
import { connect, nodeUrls } from '../support/database.js';

if (nodeUrls.length < 3) {
  throw new Error('MNEMOSYNE_TEST_DATABASE_URL must name a Citus coordinator with two workers');
}

/** The URL of the app's database on another node. */
export const onNode = ({ url }, nodeUrl) =>
  Object.assign(new URL(nodeUrl), { pathname: new URL(url).pathname }).href;

/** An app on each node of the database of `app`, the coordinator's first. */
export function useAppOnEachNode(app) {
  const apps = [];
  beforeAll(async () => {
    for (const node of nodeUrls) {
      const dataSource = await connect(onNode(app, node));
      apps.push({ dataSource, ...(await boot(dataSource)) });
    }
  });
  afterAll(async () => {
    for (const { module, dataSource } of apps) {
      await module.close();
      await dataSource.destroy();
    }
  });
  return apps;
}

/** Moves the scope's shards to the worker that does not have them. */
export function moveToOtherWorker({ dataSource }, scope) {
  return dataSource.query(
    `SELECT citus_move_shard_placement(shardid, here.nodeid, there.nodeid, 'block_writes')
     FROM pg_dist_placement JOIN pg_dist_node here USING (groupid), pg_dist_node there
     WHERE shardid = get_shard_id_for_distribution_column('mnemosyne.reasonlets', $1::text)
       AND there.groupid NOT IN (0, here.groupid)
     LIMIT 1`,
    [scope],
  );
}
