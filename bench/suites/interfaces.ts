import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { createEmbeddedDataSource } from 'nestjs-mnemosyne/embedded';
import { PAGE_HEADER } from '../../lib/integrations/console/protocol.js';
import { boot, captureOf, load, startMnemosyne, succeed } from '../support/app.js';
import { makeScope, TOP } from '../support/corpus.js';
import { printTable } from '../support/report.js';
import { time } from '../support/timing.js';
import type { Call } from '../support/timing.js';
import { clusteredTopics } from '../support/vectors.js';
import { lookUpEmbedder } from './recall.js';

const dimensions = 384;
const topics = clusteredTopics(dimensions);
const run = promisify(execFile);

async function timeAll(Interface: string, vectors: number, calls: Record<string, Call>) {
  const rows = [];
  for (const [Call, call] of Object.entries(calls)) {
    const { p50, p99 } = await time(call, { rounds: 5 });
    rows.push({ Interface, Vectors: vectors, Call, 'p50 ms': p50, 'p99 ms': p99 });
  }
  return rows;
}

async function timeEmbedded(size: number) {
  const stored = makeScope('tenant', size, topics);
  const { name: scope, queries } = stored;
  const fresh = makeScope('fresh', 240, topics).rows;
  const embedder = lookUpEmbedder([stored], clusteredTopics(dimensions, 0, 'unrelated'));
  const dataSource = await createEmbeddedDataSource();
  try {
    const { store, memory } = await boot(dataSource, { dimensions, embedder });
    await load(store, stored.rows);
    return await timeAll('Embedded', size, {
      search: (i) =>
        succeed(
          store.search({ scope, embedding: queries[i % queries.length]!.vector, limit: TOP }),
        ),
      recall: (i) => succeed(memory.recall({ scope, question: `${scope} ${i % queries.length}` })),
      remember: (i) => succeed(store.remember({ ...captureOf(fresh[i]!), scope })),
    });
  } finally {
    await dataSource.destroy();
  }
}

/** The built sample app and CLI, each as a process of its own. */
async function timeProcesses(size: number) {
  const { store, database, close } = await startMnemosyne({ dimensions });
  await load(store, makeScope('tenant', size, topics).rows);
  const env = { ...process.env, DATABASE_URL: database.url, PORT: '0' };
  const app = spawn('node', ['sample-app/dist/main.js'], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  try {
    let origin: string | undefined;
    for await (const line of createInterface(app.stdout)) {
      if ((origin = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0])) break;
    }
    async function send(path: string, body?: object) {
      const headers = { 'content-type': 'application/json', [PAGE_HEADER]: '1' };
      const request = body && { method: 'POST', headers, body: JSON.stringify(body) };
      const response = await fetch(origin + path, request);
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.json();
    }
    const question = 'Can I get my money back?';
    const ticket = { question, customerId: 'customer-1', solved: true };
    const cli = (...args: string[]) =>
      run('node', ['dist/esm/lib/integrations/cli/main.js', ...args], { env, maxBuffer: Infinity });

    return [
      ...(await timeAll('Sample app', size, {
        'remember, with MiniLM': (i) =>
          send('/tenants/tenant/procedures', { ...ticket, tools: [`tool_${i}`] }),
        'recall, with MiniLM': () => send('/tenants/tenant/suggestions', { question }),
        list: () => send('/tenants/tenant/procedures'),
      })),
      ...(await timeAll('Console', size, {
        list: () => send('/console/api/list', { scope: 'tenant' }),
      })),
      ...(await timeAll('CLI', size, {
        status: () => cli('status'),
        export: () => cli('export', 'tenant'),
      })),
    ];
  } finally {
    if (app.kill()) await once(app, 'exit');
    await close();
  }
}

export async function timeInterfaces(): Promise<void> {
  await run('npm', ['run', 'build']);
  await run('npx', ['nest', 'build']);
  const table = [];
  for (const size of [100, 5_000]) {
    table.push(...(await timeEmbedded(size)), ...(await timeProcesses(size)));
  }
  printTable('Other interfaces', table);
}
