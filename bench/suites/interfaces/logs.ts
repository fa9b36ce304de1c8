import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { DIMENSIONS } from '../../support/timed-embedder.js';
import type { Host, Subject } from './host.js';
import { logOf, range } from './shop.js';

const TOPICS = 20;
const BUILT = resolve('dist/esm/lib');
const MODULE = `
  import { testEmbedder } from '${pathToFileURL(join(BUILT, 'nest/testing/index.js')).href}';
  export const embedder = testEmbedder(${DIMENSIONS});
  process.on('exit', () => console.error(process.resourceUsage().maxRSS));`;

const asLine = (n: number): object => logOf(n, TOPICS);

/** A span for each model call, which repeats all the messages before it. */
function asTrace(n: number) {
  const { messages } = logOf(n, TOPICS);
  const attribute = (key: string, it: unknown) => ({
    key,
    value: { stringValue: JSON.stringify(it) },
  });
  const spanAt = (at: number) => ({
    ...{ traceId: `${n}`, spanId: `${at}`, startTimeUnixNano: at, endTimeUnixNano: at },
    attributes: [
      attribute('gen_ai.input.messages', messages.slice(0, at)),
      attribute('gen_ai.output.messages', [messages[at]]),
    ],
  });
  const spans = messages.flatMap(({ role }, at) => (role === 'assistant' ? spanAt(at) : []));
  return { resourceSpans: [{ scopeSpans: [{ spans }] }] };
}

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
  prepare: async (host, size) => ({
    ...(await run(host, '`learn` from traces', ['learn', `${size} traces`], size, asTrace)),
    ...(await run(host, '`backtest`', ['backtest'], size)),
  }),
};
