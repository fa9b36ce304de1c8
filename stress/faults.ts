import type { Worker } from 'node:cluster';
import { TestCluster } from '../test/support/cluster.js';
import type { TestServer } from '../test/support/server.js';
import type { App } from './app.js';
import type { Audit } from './audit.js';
import { ClusterFaults } from './cluster-faults.js';
import { serversOf } from './database.js';
import type { Database } from './database.js';
import { WORKER_NAME } from './setting.js';

// A long run spaces its kills out, or it would spend its time on starting what was killed.
const BACKEND_KILLS = { every: 200, atMost: 1_000 };
const PROCESS_KILLS = { every: 1_100, atMost: 50 };
const INSPECTIONS = { every: 500, atMost: 200 };

const KILL_BACKENDS = `
  SELECT pg_terminate_backend(pid) FROM (
    SELECT pid FROM pg_stat_activity WHERE application_name = $1
    ORDER BY state = 'idle', random() LIMIT 3) busiest`;

/** On each Citus worker, one that serves a client. Its name holds the pid on the coordinator. */
const KILL_BACKENDS_ON_WORKERS = `
  SELECT FROM run_command_on_workers(format($$
    SELECT pg_terminate_backend((
      SELECT pid FROM pg_stat_activity WHERE citus_pid_for_gpid(
        substring(application_name FROM 'gpid=([0-9]+)')::bigint) = ANY (%L)
      ORDER BY state = 'idle', random() LIMIT 1))$$,
    ARRAY(SELECT pid FROM pg_stat_activity WHERE application_name = $1)))
  WHERE result = 't'`;

/** Kills backends, workers and servers as the work goes on, and keeps the servers' logs across restarts. */
export class Faults {
  backendsKilled = 0;
  workersKilled = 0;
  serverKills = 0;
  /** Found while the work went on, since a prune or an erase may soon remove the evidence. */
  readonly violations = new Set<string>();
  /** Each with the share of the run after which it is due. */
  private readonly rareFaults: [number, () => Promise<void>][];
  private readonly waiting = new Set<() => Promise<void>>();
  private earlierLogs = '';
  private pending = Promise.resolve();
  private done = 0;

  constructor(
    private readonly database: Database,
    private readonly app: App,
    private readonly audit: Audit,
    private readonly operations: number,
  ) {
    const killServer = (share: number): [number, () => Promise<void>] => [
      share,
      () => this.crash(serversOf(database)[0]!),
    ];
    this.rareFaults = [killServer(1 / 3), killServer(2 / 3)];
    if (!(database instanceof TestCluster)) return;

    const cluster = new ClusterFaults(database, app, audit, this.violations);
    const told = (step: () => Promise<string>) => async () => {
      const before = this.done;
      console.log(`citus       ${await step()}, over ${this.done - before} operations`);
    };
    this.rareFaults.push(
      [0.15, told(() => cluster.addWorker())],
      [0.4, told(() => cluster.isolateLargestScope())],
      [0.5, told(() => cluster.moveScopes())],
      [0.8, told(() => cluster.killWorker((server, whileDown) => this.crash(server, whileDown)))],
    );
  }

  get logs(): string {
    return [this.earlierLogs, ...serversOf(this.database).map(({ log }) => log)].join('');
  }

  /** The server's counter does not survive a crash, but its log does. */
  get deadlocks(): string[] {
    return (
      this.logs.match(
        /.*(deadlock detected|distributed deadlock)(\n\t.*|.*\n.*(DETAIL|HINT|CONTEXT):.*)*/g,
      ) ?? []
    );
  }

  /** Whether a fault is still to come, for which the work must go on. */
  get arePending(): boolean {
    return this.done < this.operations || this.waiting.size > 0;
  }

  /** Call it after each operation, with the worker that did it. */
  after(done: number, worker: Worker): void {
    this.done = done;
    if (done >= this.operations) return;
    const isDue = ({ every, atMost }: typeof PROCESS_KILLS) =>
      done % Math.max(every, Math.ceil(this.operations / atMost)) === 0;
    if (isDue(PROCESS_KILLS) && worker.process.kill('SIGKILL')) this.workersKilled++;
    if (isDue(BACKEND_KILLS)) this.queue(this.killBackends);
    if (isDue(INSPECTIONS)) this.queue(this.inspect);
    for (const [share, fault] of this.rareFaults) {
      if (done === Math.floor(share * this.operations)) this.queue(fault);
    }
  }

  settled(): Promise<void> {
    return this.pending;
  }

  /** One at a time. A fault that still waits behind a slow one is not added again. */
  private queue(fault: () => Promise<void>): void {
    if (this.waiting.has(fault)) return;
    this.waiting.add(fault);
    this.pending = this.pending
      .then(fault)
      .catch((error) => void this.violations.add(`a fault or an inspection threw ${error}`))
      .finally(() => this.waiting.delete(fault));
  }

  private readonly inspect = async () => {
    for (const violation of await this.audit.inspect()) this.violations.add(violation);
  };

  private readonly killBackends = async () => {
    const onWorkers = this.database instanceof TestCluster ? [KILL_BACKENDS_ON_WORKERS] : [];
    for (const kill of [...onWorkers, KILL_BACKENDS]) {
      this.backendsKilled += (await this.app.dataSource.query(kill, [WORKER_NAME])).length;
    }
  };

  private async crash(server: TestServer, whileDown?: () => Promise<void>): Promise<void> {
    await server.kill();
    this.earlierLogs += server.log;
    this.serverKills++;
    try {
      await whileDown?.();
    } finally {
      await server.start();
    }
  }
}
