import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { unwrap } from 'nestjs-mnemosyne';
import { DIMENSIONS } from '../test/support/fixtures.js';
import type { App } from './app.js';
import type { Audit } from './audit.js';
import { OUT_OF_TIME, runWorkers } from './workers.js';
import type { Work } from './workers.js';

const OPERATIONS_BEFORE = 5_000;
/** How long the old instances get to write after the upgrade, if they can. */
const LOCKED_OUT_MS = 2_000;
/** Their runs' ids hold their numbers, which no later client may share. */
const FIRST_CLIENT = 1_000_000;

const WRITTEN = `
  SELECT (SELECT count(*) FROM mnemosyne.executions) + (SELECT count(*) FROM mnemosyne.inputs) AS rows`;

/**
 * Lets the stress workers of a built checkout of the last release fill the database, and migrates it
 * while they are still writing. Adds what they were promised to the ledger, and gives any problems.
 */
export async function upgradeUnderLoad(
  { dataSource, migrator }: App,
  { url, checkout, ...work }: Work & { url: string; checkout: string },
  audit: Audit,
): Promise<string[]> {
  const { version, bin } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  const migrate = [join(checkout, bin.mnemosyne), 'migrate', '--dimensions', `${DIMENSIONS}`];
  const env = { ...process.env, DATABASE_URL: url };
  execFileSync(process.execPath, migrate, { env, stdio: 'pipe' });
  await audit.install();

  const problems: string[] = [];
  const stop = new AbortController();
  let done = 0;
  let isRunning = true;
  // The workers of 0.2.0 count their own operations, from `done` on.
  const endless = { ...work, operations: Number.MAX_SAFE_INTEGER, done: 0 };
  const workers = runWorkers(
    { direct: url, pooled: url },
    { ...endless, checkout, firstClient: FIRST_CLIENT },
    (message) => {
      if (!('answers' in message)) return audit.ledger.push(message);
      done++;
      if (message.problem) problems.push(message.problem);
    },
    stop.signal,
  ).finally(() => (isRunning = false));
  try {
    while (isRunning && done < OPERATIONS_BEFORE) await delay(50);
    unwrap(await migrator.migrate());
    const [before] = await dataSource.query(WRITTEN);
    await delay(LOCKED_OUT_MS);
    const [after] = await dataSource.query(WRITTEN);
    if (after.rows !== before.rows) problems.push('wrote after the upgrade');
  } finally {
    stop.abort();
    problems.push(...(await workers).filter((problem) => problem !== OUT_OF_TIME));
  }
  console.log(`upgrade     after ${done} operations of ${version}`);
  return problems.map((problem) => `in ${version}: ${problem}`);
}
