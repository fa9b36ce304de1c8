import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { unwrap } from 'nestjs-mnemosyne';
import { startPooler } from '../test/support/pooler.js';
import { startApp } from './app.js';
import type { App } from './app.js';
import { Audit } from './audit.js';
import { createDatabase, serversOf, SHARDS } from './database.js';
import type { Database } from './database.js';
import { Faults } from './faults.js';
import { WAITING_RUNS } from './invariants.js';
import { writeFirstPlaybook } from './playbook.operations.js';
import { CLIENTS_PER_PROCESS, EVENTS, LEASE_MS, PARENT, PROCESSES, SCOPES } from './setting.js';
import { Tally } from './tally.js';
import { upgradeUnderLoad } from './upgrade.js';
import { runWorkers } from './workers.js';

const USAGE = `Usage: npm run stress -- [--operations 5000] [--seed 1] [--max-seconds N] [--codec] [--citus] [--from DIR]
MNEMOSYNE_TEST_PG_BIN must name a folder of PostgreSQL's programs, with pgvector installed, and Citus for --citus.`;
const PROGRESS_OPERATIONS = 20_000;
const CLIENTS = PROCESSES * CLIENTS_PER_PROCESS;

function readArguments() {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    options: {
      operations: text,
      seed: text,
      'max-seconds': text,
      from: text,
      codec: { type: 'boolean' },
      citus: { type: 'boolean' },
    },
  });
  const operations = Number(values.operations ?? 5_000);
  const seed = Number(values.seed ?? 1);
  const maxSeconds = Number(
    values['max-seconds'] ?? (values.citus ? 4 : 1) * (120 + Math.ceil(operations / 25)),
  );
  const valid = [operations - CLIENTS, seed, maxSeconds].every(
    (n) => Number.isSafeInteger(n) && n >= 0,
  );
  if (valid && process.env.MNEMOSYNE_TEST_PG_BIN)
    return {
      ...values,
      operations,
      seed,
      maxSeconds,
      checkout: values.from && resolve(values.from),
    };
  console.error(`${USAGE}\nEach value is a whole number, and --operations is at least ${CLIENTS}.`);
  process.exit(2);
}

const { operations, seed, maxSeconds, checkout, codec, citus } = readArguments();

/** Removes the copies that killed workers left, and gives this replica time to finish their runs. */
async function tidyUp({ dataSource, store }: App) {
  const copies = await dataSource.query(
    `SELECT scope FROM mnemosyne.reasonlets UNION SELECT scope FROM mnemosyne.executions
     UNION SELECT scope FROM mnemosyne.lessons UNION SELECT scope FROM mnemosyne.rules
     EXCEPT SELECT unnest($1::text[])`,
    [[...SCOPES, PARENT]],
  );
  for (const copy of copies) unwrap(await store.eraseScope(copy));
  for (let leases = 0; leases < 30 && (await dataSource.query(WAITING_RUNS)).length > 0; leases++) {
    await delay(LEASE_MS);
  }
}

async function stress(database: Database): Promise<string[]> {
  const server = serversOf(database)[0]!;
  const app = await startApp('stress', { url: server.url, codec });
  const { dataSource, migrator } = app;
  // Smaller than its clients' pool, so that statements wait in it.
  const pooler = process.env.MNEMOSYNE_TEST_PGBOUNCER
    ? await startPooler(server.url, undefined, { poolSize: CLIENTS_PER_PROCESS / 2 })
    : undefined;
  try {
    const audit = new Audit(dataSource);
    const [answers, events, problems] = [new Tally(), new Tally(), new Tally()];
    const work = { seed, codec, folder: server.folder };
    if (checkout) {
      problems.add(await upgradeUnderLoad(app, { ...work, checkout, url: server.url }, audit));
    } else {
      unwrap(await migrator.migrate());
      await audit.install();
    }
    if (citus) {
      unwrap(await migrator.distribute({ shards: SHARDS }));
      await audit.distribute();
    }
    if (codec) await audit.requireCodec();
    await writeFirstPlaybook(app);

    const faults = new Faults(database, app, audit, operations);
    const began = performance.now();
    const seconds = () => Math.round((performance.now() - began) / 1000);
    let done = 0;
    const unfinished = await runWorkers(
      { direct: server.url, pooled: pooler?.url ?? server.url },
      { ...work, isOver: () => !faults.arePending },
      (message, worker) => {
        if (!('answers' in message)) return audit.ledger.push(message);
        answers.add(message.answers);
        events.add(message.events);
        if (message.problem) problems.add([message.problem]);
        faults.after(++done, worker);
        if (done % PROGRESS_OPERATIONS === 0)
          console.log(`done        ${done} in ${seconds()} s  ${problems}`.trimEnd());
      },
      AbortSignal.timeout(maxSeconds * 1000),
    );
    console.log(
      `operations  ${done} in ${seconds()} s, by ${CLIENTS} clients in ${PROCESSES} processes, seed ${seed}`,
    );
    await faults.settled();
    await writeFile(join(server.folder, 'servers.log'), faults.logs);
    await tidyUp(app);

    const { backendsKilled, workersKilled, serverKills, deadlocks } = faults;
    console.log(`answers     ${answers}
events      ${events}
ledger      ${new Tally().add(audit.ledger.map(({ kind }) => kind))}
faults      ${backendsKilled} backends killed, kill -9 of ${workersKilled} workers and ${serverKills} times of a server
deadlocks   ${deadlocks.length}`);

    return [
      ...problems.add(unfinished).entries,
      ...EVENTS.flatMap((event) => (events.countOf(event) > 0 ? [] : `never happened: ${event}`)),
      ...faults.violations,
      ...(await audit.conclude()),
      ...deadlocks.slice(0, 3),
    ];
  } finally {
    await app.close();
    await pooler?.stop();
  }
}

const database = await createDatabase(citus);
const problems = await stress(database).catch(async (error: unknown) => {
  await database.destroy();
  throw error;
});
if (problems.length === 0) {
  await database.destroy();
  console.log('result      every invariant holds');
} else {
  const servers = serversOf(database);
  for (const server of servers) await server.stop();
  const folders = servers.map(({ folder }) => folder).join(', ');
  console.log(`FAILED\n${problems.join('\n')}\nThe database's files are kept in ${folders}`);
  process.exitCode = 1;
}
