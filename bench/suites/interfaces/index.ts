import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { printTable, times } from '../../support/report.js';
import { elapsedMs, timeInTurns } from '../../support/timing.js';
import type { Call } from '../../support/timing.js';
import { history } from './history.js';
import { startHost } from './host.js';
import type { Host, Subject } from './host.js';
import { log, longLog } from './logs.js';
import { playbook } from './playbook.js';
import { scope } from './scope.js';

/** A row takes about this long, within these bounds on its calls. */
const ROW = { ms: 2_000, leastTurns: 4, mostTurns: 40 };

async function mediansOf(calls: Call[]): Promise<number[]> {
  const firstMs = await elapsedMs(() => Promise.all(calls.map((call) => call(0))));
  const turns = Math.min(Math.max(Math.ceil(ROW.ms / firstMs), ROW.leastTurns), ROW.mostTurns);
  const later = calls.map((call) => (n: number) => call(n + 1));
  return (await timeInTurns(later, turns, { warmUp: turns >> 2 })).map(({ p50 }) => p50);
}

async function measure(host: Host, subject: Subject) {
  const [small, large] = subject.sizes;
  const [few, many] = [await subject.prepare(host, small), await subject.prepare(host, large)];
  const rows = [];
  for (const What of Object.keys(few)) {
    const pair = [few[What]!, many[What]!];
    const [Small, Large] = (
      typeof pair[0] === 'number' ? pair : await mediansOf(pair as Call[])
    ) as [number, number];
    rows.push({ What, Small, Large, Growth: times(Large / Small) });
  }
  return rows;
}

/** Each feature through each interface, on a small and a large input, with an instant embedder. */
export async function timeInterfaces(): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'mnemosyne-bench-'));
  const host = await startHost(folder);
  try {
    for (const subject of [scope, playbook, history, longLog, log]) {
      const [small, large] = subject.sizes.map(subject.describe);
      printTable(`Milliseconds with ${small}, and with ${large}`, await measure(host, subject));
    }
  } finally {
    await host.close();
    await rm(folder, { recursive: true });
  }
}
