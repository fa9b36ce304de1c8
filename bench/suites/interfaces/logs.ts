import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { DIMENSIONS } from '../../support/timed-embedder.js';
import { FORMATS, traceOf } from './formats.js';
import type { Host, Rows, Subject } from './host.js';
import { conversation, logOf, range } from './shop.js';

const TOPICS = 20;
const BUILT = resolve('dist/esm/lib');
const MODULE = `
  import { testEmbedder } from '${pathToFileURL(join(BUILT, 'nest/testing/index.js')).href}';
  export const embedder = testEmbedder(${DIMENSIONS});
  process.on('exit', () => console.error(process.resourceUsage().maxRSS));`;

const asLine = (n: number): object => logOf(n, TOPICS);

/** By a row's name, the nth record of a log. */
const RECORDS = [
  ...Object.entries(FORMATS).map(
    ([name, format]) => [name, (n: number) => logOf(n, TOPICS, format)] as const,
  ),
  ...(['GenAI', 'OpenInference'] as const).map(
    (name) =>
      [
        `${name} traces`,
        (n: number) => traceOf(`${n}`, conversation(n, TOPICS).turns, name),
      ] as const,
  ),
];

/** Runs the built command line as a process of its own, on a log that it must read whole. */
async function run(host: Host, name: string, words: string[], size: number, recordOf = asLine) {
  const [module, log] = [join(host.folder, 'module.mjs'), join(host.folder, 'log')];
  await writeFile(module, MODULE);
  await writeFile(
    log,
    range(size).map((n) => `${JSON.stringify(recordOf(n))}\n`),
  );
  const options = ['--module', module, '--json', '--assume-success'];
  const began = performance.now();
  const { stdout, stderr } = await promisify(execFile)(
    'node',
    [join(BUILT, 'cli/main.js'), ...words, log, ...options],
    { env: { ...process.env, DATABASE_URL: host.database.url } },
  );
  const { learned, conversations = learned } = JSON.parse(stdout).value;
  if (conversations !== size) throw new Error(`${name} read ${conversations} of ${size}.`);
  return {
    [name]: performance.now() - began,
    [`${name}: peak MB`]: Math.round(Number(stderr.trim().split('\n').at(-1)) / 1024),
  };
}

const describe = (size: number) => `${size.toLocaleString('en')} conversations`;

export const longLog: Subject = {
  sizes: [1_000, 10_000],
  describe,
  prepare: (host, size) => run(host, 'The command `learn`', ['learn', `${size} lines`], size),
};

export const log: Subject = {
  sizes: [100, 1_000],
  describe,
  async prepare(host, size) {
    const rows: Rows = {};
    for (const [name, recordOf] of RECORDS) {
      const words = ['learn', `${size} in ${name}`];
      Object.assign(rows, await run(host, `\`learn\`, ${name}`, words, size, recordOf));
    }
    return { ...rows, ...(await run(host, '`backtest`', ['backtest'], size)) };
  },
};
