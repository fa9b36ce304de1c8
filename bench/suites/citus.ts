import { readFileSync } from 'node:fs';
import { MnemosyneMigrator, ReasonletMemory, unwrap } from 'nestjs-mnemosyne';
import pg from 'pg';
import { TestCluster } from '../../test/support/cluster.js';
import { TestServer } from '../../test/support/server.js';
import { startAgentApp, timeTurn } from '../support/agent-app.js';
import type { AgentApp } from '../support/agent-app.js';
import { graphFor } from '../support/corpus.js';
import { conversation, history } from '../support/conversations.js';
import { printTable, progress } from '../support/report.js';
import { TimedEmbedder } from '../support/timed-embedder.js';
import { elapsedMs, sum, timeInTurns } from '../support/timing.js';

const SCOPES = 20;
const CONVERSATIONS = 100;
const WARM_UP = 80;
const TIMED = 240;

const scopeOf = (n: number) => `tenant ${n % SCOPES}`;
const questionOf = (n: number) => conversation(CONVERSATIONS + n, CONVERSATIONS).question;

const CALLS: Record<string, (ours: AgentApp, n: number) => Promise<unknown>> = {
  recall: async ({ app }, n) =>
    unwrap(await app.get(ReasonletMemory).recall({ scope: scopeOf(n), question: questionOf(n) })),
  remember: async ({ app }, n) =>
    unwrap(
      await app.get(ReasonletMemory).remember({
        scope: scopeOf(n),
        question: questionOf(n),
        graph: graphFor(`new ${n}`, 3),
        outcome: { success: true },
        provenance: { source: 'bench' },
      }),
    ),
  'A turn, until saved': (ours, n) =>
    timeTurn(ours, scopeOf(n), conversation(CONVERSATIONS + TIMED + n, CONVERSATIONS)),
};

/** The CPU time of each of a server's backends so far, as Linux counts it. */
async function cpuMs({ url }: TestServer): Promise<Map<number, number>> {
  const client = new pg.Client(url);
  await client.connect();
  const { rows } = await client
    .query<{ pid: number }>(
      `SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`,
    )
    .finally(() => client.end());
  const nanoseconds = (pid: number) => parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8'));
  return new Map(rows.map(({ pid }) => [pid, nanoseconds(pid) / 1e6]));
}

async function startLoaded(url: string): Promise<AgentApp> {
  const pool = new pg.Pool({ connectionString: url });
  const database = { url, pool, drop: () => pool.end() };
  const ours = await startAgentApp(new TimedEmbedder(), true, [], { database });
  for (let scope = 0; scope < SCOPES; scope++) {
    for (const earlier of history(CONVERSATIONS)) await ours.learn(scopeOf(scope), earlier);
  }
  return ours;
}

/** The same calls on one server and on a coordinator with two workers, all started from `bin`. */
export async function compareCitus(bin: string): Promise<void> {
  const [server, cluster] = [await TestServer.create(bin), await TestCluster.create(bin)];
  const apps: AgentApp[] = [];
  try {
    progress('Loading one server and the cluster');
    for (const { url } of [server, cluster]) apps.push(await startLoaded(url));
    const migrator = apps[1]!.app.get(MnemosyneMigrator);
    const spreadMs = await elapsedMs(async () => unwrap(await migrator.distribute()));
    for (const { database } of apps) await database.pool.query('VACUUM ANALYZE');

    const nodes = [server, cluster.coordinator, ...cluster.workers];
    const rows = [];
    for (const [name, call] of Object.entries(CALLS)) {
      progress(name);
      const timeFrom = (first: number, turns: number) =>
        timeInTurns(
          apps.map((ours) => (n) => call(ours, first + n)),
          turns,
          { warmUp: 0 },
        );
      await timeFrom(TIMED, WARM_UP);
      const before = await Promise.all(nodes.map(cpuMs));
      const [alone, spread] = await timeFrom(0, TIMED);
      const after = await Promise.all(nodes.map(cpuMs));
      const [own, coordinator, first, second] = after.map(
        (backends, at) =>
          sum([...backends].map(([pid, ms]) => ms - (before[at]!.get(pid) ?? 0))) / TIMED,
      );
      rows.push({
        Call: name,
        'One server': alone!.p50,
        Citus: spread!.p50,
        'CPU of the server': own,
        'Of the coordinator': coordinator,
        'Of worker 1': first,
        'Of worker 2': second,
      });
    }
    printTable(
      `Median ms, and mean CPU ms a call, in ${SCOPES} scopes of ${CONVERSATIONS} conversations. ` +
        `Distributing them took ${Math.round(spreadMs)} ms`,
      rows,
    );
  } finally {
    for (const ours of apps) await ours.close();
    await server.destroy();
    await cluster.destroy();
  }
}
