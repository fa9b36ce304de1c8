import { setTimeout as delay } from 'node:timers/promises';
import type { Result } from 'nestjs-mnemosyne';
import type { TestCluster } from '../test/support/cluster.js';
import { graphOf } from '../test/support/fixtures.js';
import type { TestServer } from '../test/support/server.js';
import type { App } from './app.js';
import type { Audit } from './audit.js';
import { IN_PLAY } from './invariants.js';
import { PARENT, SCOPES } from './setting.js';
import { Tally } from './tally.js';

const ROUNDS_IN_OUTAGE = 20;

const SHARD_OF_SCOPE = `get_shard_id_for_distribution_column('mnemosyne.executions', $1::text)`;

type Crash = (server: TestServer, whileDown: () => Promise<void>) => Promise<void>;

/** What an operator does to a Citus cluster, and what happens to it. Each step describes what it did. */
export class ClusterFaults {
  private largest = '';

  constructor(
    private readonly cluster: TestCluster,
    private readonly app: App,
    private readonly audit: Audit,
    private readonly violations: Set<string>,
  ) {}

  async addWorker(): Promise<string> {
    const { port } = await this.cluster.addWorker();
    await this.query('SELECT citus_rebalance_start(rebalance_strategy => $1)', 'by_shard_count');
    await this.query('SELECT citus_rebalance_wait()');
    const [{ count }] = await this.query(
      `SELECT count(*)::integer FROM citus_shards
       WHERE (table_name, nodeport) = ('mnemosyne.executions'::regclass, $1)`,
      port,
    );
    if (count === 0) this.violations.add('the rebalance moved nothing');
    return `added a third worker, and a rebalance gave it ${count} shards`;
  }

  async isolateLargestScope(): Promise<string> {
    const [{ scope }] = await this.query(
      `SELECT scope FROM mnemosyne.executions WHERE ${IN_PLAY} GROUP BY 1 ORDER BY count(*) DESC LIMIT 1`,
    );
    this.largest = scope;
    await this.query(
      `SELECT isolate_tenant_to_new_shard('mnemosyne.executions', $1::text, 'CASCADE', 'block_writes')`,
      scope,
    );
    return `gave ${scope} a shard of its own`;
  }

  /** A rebalance may pass over the busy scopes. This moves each, and leaves the largest by itself. */
  async moveScopes(): Promise<string> {
    const others = [...SCOPES, PARENT].filter((scope) => scope !== this.largest);
    const taken = await this.move(this.largest);
    for (const scope of others) await this.move(scope, taken);
    return `moved each of ${others.length + 1} scopes to another worker`;
  }

  /** The clients soon all wait for the lost scope, so this makes calls of its own meanwhile. */
  async killWorker(crash: Crash): Promise<string> {
    const [lost, others] = [new Tally(), new Tally()];
    await crash(await this.workerOf(this.largest), async () => {
      for (let round = 0; round < ROUNDS_IN_OUTAGE; round++) {
        for (const scope of SCOPES) {
          const answers = await this.probe(scope, `${scope}/outage ${round}`);
          (scope === this.largest ? lost : others).add(answers);
        }
        await delay(100);
      }
    });
    if (lost.names.join() !== 'Unavailable')
      this.violations.add("a lost worker's scope got other answers than Unavailable");
    if (others.names.some((answer) => answer !== 'ok' && answer !== 'Unavailable'))
      this.violations.add("the other workers' scopes got other answers than ok and Unavailable");
    if (others.countOf('ok') === 0) this.violations.add("the other workers' scopes stood still");
    return `killed the worker of ${this.largest}, which got ${lost} while the others got ${others}`;
  }

  private async probe(scope: string, runId: string): Promise<string[]> {
    const { memory, store } = this.app;
    const graph = { ...graphOf('probe'), properties: { scope } };
    const run = { outcome: { success: true }, provenance: { source: scope, runId } };
    const stored = await memory.remember({ scope, question: runId, graph, ...run });
    if (stored.ok)
      this.audit.ledger.push({ kind: 'execution', scope, id: stored.value.executionId });
    const results: Result<unknown>[] = [
      stored,
      await memory.recall({ scope, question: runId }),
      await store.eraseSubject({ scope, subjectId: 'nobody' }),
    ];
    // An erase of the scope may have refused the run.
    return results
      .map((result) => (result.ok ? 'ok' : result.error.code))
      .filter((answer) => answer !== 'InvalidState');
  }

  private async move(scope: string, avoided?: TestServer): Promise<TestServer> {
    const from = await this.workerOf(scope);
    const to = this.cluster.workers.findLast((worker) => worker !== from && worker !== avoided)!;
    await this.query(
      `SELECT citus_move_shard_placement(${SHARD_OF_SCOPE}, '127.0.0.1', $2, '127.0.0.1', $3)`,
      ...[scope, from.port, to.port],
    );
    return to;
  }

  private async workerOf(scope: string): Promise<TestServer> {
    const placement = `SELECT nodeport FROM pg_dist_shard_placement WHERE shardid = ${SHARD_OF_SCOPE}`;
    const [{ nodeport }] = await this.query(placement, scope);
    return this.cluster.workers.find(({ port }) => port === nodeport)!;
  }

  private query(text: string, ...values: unknown[]) {
    return this.app.dataSource.query(text, values);
  }
}
