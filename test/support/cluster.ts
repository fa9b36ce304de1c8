import pg from 'pg';
import { TestServer } from './server.js';

const SETTINGS = {
  shared_preload_libraries: 'citus',
  max_prepared_transactions: 400,
  max_connections: 400,
  // Citus keeps a background worker for each database, and moves shards by logical replication.
  max_worker_processes: 64,
  wal_level: 'logical',
  log_min_error_statement: 'panic',
  'citus.local_hostname': '127.0.0.1',
  'citus.node_conninfo': 'sslmode=disable',
  // Tests inject faults with triggers, and the stress run audits with them.
  'citus.enable_unsafe_triggers': 'on',
};

async function query(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Makes the database at `workerUrl` a worker of the one at `coordinatorUrl`. */
async function join(coordinatorUrl: string, workerUrl: string) {
  const { hostname, port } = new URL(workerUrl);
  await query(workerUrl, 'CREATE EXTENSION citus');
  await query(coordinatorUrl, 'SELECT citus_add_node($1, $2)', [hostname, port]);
}

/** Makes one cluster of a database that each node has. The first is its coordinator. */
async function formCluster([coordinatorUrl, ...workerUrls]: string[]) {
  const { hostname, port } = new URL(coordinatorUrl!);
  await query(coordinatorUrl!, 'CREATE EXTENSION citus');
  await query(coordinatorUrl!, 'SELECT citus_set_coordinator_host($1, $2)', [hostname, port]);
  for (const url of workerUrls) await join(coordinatorUrl!, url);
}

/** The URLs of the nodes of the coordinator at `url`, its own first. None if it is no coordinator. */
export async function nodesOf(url: string): Promise<string[]> {
  const [{ citus }] = await query(url, `SELECT to_regclass('pg_dist_node') AS citus`);
  if (!citus) return [];
  const workers = await query(url, 'SELECT * FROM pg_dist_node WHERE groupid > 0 ORDER BY nodeid');
  const urlOf = ({ nodename, nodeport }: { nodename: string; nodeport: number }) =>
    Object.assign(new URL(url), { hostname: nodename, port: nodeport }).href;
  return [url, ...workers.map(urlOf)];
}

const TEMPLATE = 'mnemosyne_test_template';

/**
 * Gives the name of an empty database that is a cluster on `nodes`, as is each copy of it. The first
 * caller makes it, and it stays for later runs.
 */
export async function clusterTemplate(nodes: string[]): Promise<string> {
  const turn = new pg.Client(nodes[0]);
  await turn.connect();
  try {
    await turn.query('SELECT pg_advisory_lock(hashtext($1))', [TEMPLATE]);
    const made = await turn.query('SELECT FROM pg_database WHERE datname = $1', [TEMPLATE]);
    if (made.rowCount) return TEMPLATE;

    for (const node of nodes) await query(node, `CREATE DATABASE ${TEMPLATE}`);
    await formCluster(
      nodes.map((node) => Object.assign(new URL(node), { pathname: TEMPLATE }).href),
    );
    // A database is copied only while nobody is in it, not even the background worker of Citus.
    for (const node of nodes) {
      await query(node, `ALTER DATABASE ${TEMPLATE} ALLOW_CONNECTIONS false`);
      const clear =
        'SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1';
      await query(node, clear, [TEMPLATE]);
    }
    return TEMPLATE;
  } finally {
    await turn.end();
  }
}

/** A Citus coordinator and its workers on loopback, in their database `postgres`. */
export class TestCluster {
  private constructor(
    private readonly startNode: () => Promise<TestServer>,
    readonly coordinator: TestServer,
    readonly workers: TestServer[],
  ) {}

  /** `bin` has the programs of a PostgreSQL with pgvector and Citus. */
  static async create(bin = process.env.MNEMOSYNE_TEST_PG_BIN!, settings = {}, workers = 2) {
    const startNode = () => TestServer.create(bin, { ...SETTINGS, ...settings });
    const cluster = new TestCluster(startNode, await startNode(), []);
    await formCluster([cluster.url]);
    while (cluster.workers.length < workers) await cluster.addWorker();
    return cluster;
  }

  get url() {
    return this.coordinator.url;
  }

  /** It gets no shard until a rebalance. */
  async addWorker() {
    const worker = await this.startNode();
    this.workers.push(worker);
    await join(this.url, worker.url);
    return worker;
  }

  async destroy() {
    for (const node of [this.coordinator, ...this.workers]) await node.destroy();
  }
}
