import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { asLog, conversation } from '../support/conversations.js';
import { countRows, createDatabase } from '../support/database.js';
import { addDrawnRuns } from '../support/history.js';
import { printTable, progress, times } from '../support/report.js';
import { DIMENSIONS } from '../support/timed-embedder.js';

const run = promisify(execFile);

const BUILT = resolve('dist/esm/lib');
const MODULE = `
  import { testEmbedder } from '${pathToFileURL(join(BUILT, 'nest/testing/index.js')).href}';
  export const dimensions = ${DIMENSIONS};
  export const embedder = testEmbedder(dimensions);`;
/** Makes the peak resident memory, in kilobytes, the last line of standard error. */
const REPORT_MEMORY = `data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

/** A backtest learns its log four times over, on the embedded database. */
const BACKTEST_SHARE = 0.1;
const RUNS_EACH = 20;

function* logOf(size: number) {
  for (let n = 0; n < size; n++) yield `${JSON.stringify(asLog(conversation(n, size)))}\n`;
}

async function measure(folder: string, size: number) {
  progress(`The command line, on ${size} conversations`);
  const [module, log, shortLog, exported] = [
    'module.mjs',
    'log',
    'short-log',
    `export-${size}`,
  ].map((name) => join(folder, name)) as [string, string, string, string];
  await writeFile(module, MODULE);
  await writeFile(log, logOf(size));
  await writeFile(shortLog, logOf(size * BACKTEST_SHARE));

  const database = await createDatabase();
  const env = { ...process.env, DATABASE_URL: database.url };
  async function cli(...words: string[]) {
    const began = performance.now();
    const { stderr } = await run(
      'node',
      ['--import', REPORT_MEMORY, join(BUILT, 'cli/main.js'), ...words],
      { env },
    );
    const megabytes = Math.round(Number(stderr.trim().split('\n').at(-1)) / 1024);
    return { seconds: (performance.now() - began) / 1000, megabytes };
  }
  async function requireRuns(runs: number) {
    const stored = await countRows(database, 'mnemosyne.executions');
    if (stored !== runs) throw new Error(`It stored ${stored} runs, and not ${runs}.`);
  }

  try {
    await cli('migrate', '--module', module);
    const costs = {
      '--version': await cli('--version'),
      status: await cli('status'),
      learn: await cli('learn', 'learned', log, '--module', module),
      'learn, again': await cli('learn', 'learned', log, '--module', module),
      export: await cli('export', 'learned', '--output', exported),
      import: await cli('import', 'imported', exported, '--module', module),
      'backtest, of a tenth as many': await cli('backtest', shortLog, '--module', module),
    };
    await requireRuns(2 * size);
    await addDrawnRuns(database.pool, 'learned', RUNS_EACH * size);
    await database.pool.query('VACUUM ANALYZE');
    return Object.entries({
      ...costs,
      [`impact, of ${RUNS_EACH} times as many runs`]: await cli('impact', '--weeks'),
    });
  } finally {
    await database.drop();
  }
}

/** The built command line as a process of its own, once for each command and size. */
export async function timeCli([small = 1_000, large = 10_000]: number[] = []): Promise<void> {
  await run('npm', ['run', 'build']);
  const folder = await mkdtemp(join(tmpdir(), 'mnemosyne-bench-'));
  try {
    const [few, many] = [await measure(folder, small), await measure(folder, large)];
    printTable(
      `The command line, on ${small.toLocaleString('en')} and ${large.toLocaleString('en')} conversations`,
      few.map(([Command, before], index) => {
        const [, after] = many[index]!;
        return {
          Command,
          'Seconds, small': before.seconds,
          'Seconds, large': after.seconds,
          Growth: times(after.seconds / before.seconds),
          'Peak MB, small': before.megabytes,
          'Peak MB, large': after.megabytes,
        };
      }),
    );
  } finally {
    await rm(folder, { recursive: true });
  }
}
