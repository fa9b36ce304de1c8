import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { unwrap } from 'nestjs-mnemosyne';
import { startPooler } from '../test/support/pooler.js';
import { TestServer } from '../test/support/server.js';
import { findViolations, installAudit, WAITING_RUNS } from './audit.js';
import { Faults } from './faults.js';
import { CLIENTS_PER_PROCESS, connectApp, LEASE_MS, PARENT, PROCESSES, SCOPES } from './setting.js';
import type { App, LedgerEntry, Report } from './setting.js';
import { upgradeUnderLoad } from './upgrade.js';
import { runWorkers } from './workers.js';

const USAGE = `Usage: npm run stress -- [--operations 5000] [--seed 1] [--max-seconds N] [--from DIR]
MNEMOSYNE_TEST_PG_BIN must name a folder of PostgreSQL's programs, with pgvector installed.`;
const PROGRESS_OPERATIONS = 20_000;
const CLIENTS = PROCESSES * CLIENTS_PER_PROCESS;

function readArguments() {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    options: { operations: text, seed: text, 'max-seconds': text, from: text },
  });
  const operations = Number(values.operations ?? 5_000);
  const seed = Number(values.seed ?? 1);
  const maxSeconds = Number(values['max-seconds'] ?? 120 + Math.ceil(operations / 25));
  const valid = [operations - CLIENTS, seed, maxSeconds].every(
    (n) => Number.isSafeInteger(n) && n >= 0,
  );
  if (valid && process.env.MNEMOSYNE_TEST_PG_BIN)
    return { operations, seed, maxSeconds, checkout: values.from && resolve(values.from) };
  console.error(`${USAGE}\nEach value is a whole number, and --operations is at least ${CLIENTS}.`);
  process.exit(2);
}

const { operations, seed, maxSeconds, checkout } = readArguments();

/** Removes the copies that killed workers left, and gives this replica time to finish their runs. */
async function tidyUp({ dataSource, store }: App) {
  const copies = await dataSource.query(
    `SELECT scope FROM mnemosyne.reasonlets UNION SELECT scope FROM mnemosyne.executions
     UNION SELECT scope FROM mnemosyne.lessons EXCEPT SELECT unnest($1::text[])`,
    [[...SCOPES, PARENT]],
  );
  for (const copy of copies) unwrap(await store.eraseScope(copy));
  for (let leases = 0; leases < 30 && (await dataSource.query(WAITING_RUNS)).length > 0; leases++) {
    await delay(LEASE_MS);
  }
}

function tally(names: string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a).map(([name, count]) => `${name} (${count})`);
}

async function stress(server: TestServer): Promise<string[]> {
  const app = await connectApp(server.url, 'stress');
  const { dataSource, migrator } = app;
  // Smaller than its clients' pool, so that statements wait in it.
  const pooler = process.env.MNEMOSYNE_TEST_PGBOUNCER
    ? await startPooler(server.url, undefined, { poolSize: CLIENTS_PER_PROCESS / 2 })
    : undefined;
  try {
    const ledger: LedgerEntry[] = [];
    const problems: string[] = [];
    if (checkout) {
      problems.push(...(await upgradeUnderLoad(app, { checkout, url: server.url, seed }, ledger)));
    } else {
      unwrap(await migrator.migrate());
      await installAudit(dataSource);
    }
    const faults = new Faults(server, dataSource, operations);
    const reports: Report[] = [];
    const began = performance.now();
    const unfinished = await runWorkers(
      { direct: server.url, pooled: pooler?.url ?? server.url },
      { operations, seed },
      (message, worker) => {
        if (!('answers' in message)) return ledger.push(message);
        faults.after(reports.push(message), worker);
        if (reports.length % PROGRESS_OPERATIONS === 0)
          console.log(`done        ${reports.length}`);
      },
      AbortSignal.timeout(maxSeconds * 1000),
    );
    const seconds = Math.round((performance.now() - began) / 1000);
    await faults.settled();
    await tidyUp(app);

    const { backendsKilled, workersKilled, serverKills, deadlocks } = faults;
    console.log(`operations  ${reports.length} in ${seconds} s, by ${CLIENTS} clients in ${PROCESSES} processes, seed ${seed}
answers     ${tally(reports.flatMap(({ answers }) => answers)).join(', ')}
ledger      ${tally(ledger.map(({ kind }) => kind)).join(', ')}
faults      ${backendsKilled} backends killed, kill -9 of ${workersKilled} workers and ${serverKills} times of the server
deadlocks   ${deadlocks.length}`);

    return [
      ...tally([...problems, ...unfinished, ...reports.flatMap(({ problem }) => problem ?? [])]),
      ...faults.violations,
      ...(await findViolations(dataSource, ledger)),
      ...deadlocks.slice(0, 3),
    ];
  } finally {
    await app.close();
    await pooler?.stop();
  }
}

const server = await TestServer.create();
const problems = await stress(server).catch(async (error: unknown) => {
  await server.destroy();
  throw error;
});
if (problems.length === 0) {
  await server.destroy();
  console.log('result      every invariant holds');
} else {
  await server.stop();
  console.log(`FAILED\n${problems.join('\n')}\nThe server's files are kept in ${server.folder}`);
  process.exitCode = 1;
}
