import type { Worker } from 'node:cluster';
import type { DataSource } from 'typeorm';
import type { TestServer } from '../test/support/server.js';
import type { Audit } from './audit.js';
import { WORKER_NAME } from './setting.js';

// A long run spaces its kills out, or it would spend its time on starting what was killed.
const BACKEND_KILLS = { every: 200, atMost: 1_000 };
const PROCESS_KILLS = { every: 1_100, atMost: 50 };
const INSPECTIONS = { every: 500, atMost: 200 };
const SERVER_KILLS = 2;

/** Kills backends, workers and the server as the work goes on, and keeps the server's log across restarts. */
export class Faults {
  backendsKilled = 0;
  workersKilled = 0;
  serverKills = 0;
  /** Found while the work went on, since a prune or an erase may soon remove the evidence. */
  readonly violations = new Set<string>();
  private earlierLogs = '';
  private pending = Promise.resolve();

  constructor(
    private readonly server: TestServer,
    private readonly dataSource: DataSource,
    private readonly audit: Audit,
    private readonly operations: number,
  ) {}

  /** The server's counter does not survive a crash, but its log does. */
  get deadlocks(): string[] {
    return (this.earlierLogs + this.server.log).match(/deadlock detected[^]*?STATEMENT:.*/g) ?? [];
  }

  /** Call it after each operation, with the worker that did it. */
  after(done: number, worker: Worker): void {
    if (done >= this.operations) return;
    const isDue = ({ every, atMost }: typeof PROCESS_KILLS) =>
      done % Math.max(every, Math.ceil(this.operations / atMost)) === 0;
    if (isDue(PROCESS_KILLS) && worker.process.kill('SIGKILL')) this.workersKilled++;
    const between = Math.floor(this.operations / (SERVER_KILLS + 1)) + 1;
    if (done % between === 0) this.queue(() => this.killServer());
    else if (isDue(BACKEND_KILLS)) this.queue(() => this.killBackends());
    if (isDue(INSPECTIONS)) this.queue(() => this.inspect());
  }

  settled(): Promise<void> {
    return this.pending;
  }

  private queue(fault: () => Promise<void>): void {
    this.pending = this.pending.then(fault);
    // `settled` reports it, once the workers have ended and the server can be cleaned up.
    this.pending.catch(() => undefined);
  }

  private async inspect(): Promise<void> {
    for (const violation of await this.audit.inspect()) this.violations.add(violation);
  }

  private async killServer(): Promise<void> {
    await this.server.kill();
    this.earlierLogs += this.server.log;
    await this.server.start();
    this.serverKills++;
  }

  private async killBackends(): Promise<void> {
    const killed = await this.dataSource.query(
      `SELECT pg_terminate_backend(pid) FROM (
         SELECT pid FROM pg_stat_activity WHERE application_name = $1
         ORDER BY state = 'idle', random() LIMIT 3) busiest`,
      [WORKER_NAME],
    );
    this.backendsKilled += killed.length;
  }
}
