import { fork } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { CLIENTS_PER_PROCESS, PROCESSES } from './setting.js';
import type { Assignment, LedgerEntry, Report } from './setting.js';

const HOLDOUT = 0.3;
const THIS_CHECKOUT = fileURLToPath(new URL('..', import.meta.url));
export const OUT_OF_TIME = 'a worker ran out of time';

interface Work extends Pick<Assignment, 'operations' | 'seed'> {
  /** Whose workers and library to run. */
  checkout?: string;
  firstClient?: number;
}

/** Runs the workers to their end, and gives a problem for each that did not get there. */
export async function runWorkers(
  urls: { direct: string; pooled: string },
  { operations, seed, checkout = THIS_CHECKOUT, firstClient = 0 }: Work,
  onMessage: (message: Report | LedgerEntry, worker: ChildProcess) => void,
  signal: AbortSignal,
) {
  let clients = firstClient;
  function start(index: number, done: number) {
    const assignment: Assignment = {
      url: index === 0 ? urls.pooled : urls.direct,
      byTenant: index === 1,
      holdout: index % 2 === 0 ? HOLDOUT : 0,
      seed,
      firstClient: (clients += CLIENTS_PER_PROCESS),
      operations: Math.ceil((operations - index) / PROCESSES),
      done,
    };
    const worker = fork('stress/worker.ts', [JSON.stringify(assignment)], {
      cwd: checkout,
      signal,
      killSignal: 'SIGKILL',
    });
    // Running out of time is an error of the worker's, and then it closes as well.
    worker.on('error', () => undefined);
    const exit = new Promise<number | null>((closed) => worker.once('close', closed));
    const connected = new Promise((said) => worker.once('message', said));
    return { worker, exit, ready: Promise.race([connected, exit]) };
  }

  /** Replaces the worker each time that a fault kills it. */
  async function supervise(
    started: ReturnType<typeof start>,
    index: number,
    done = 0,
  ): Promise<string[]> {
    const { worker, exit, ready } = started;
    await ready;
    worker.on('message', (message: Report | LedgerEntry) => {
      if ('answers' in message) done++;
      onMessage(message, worker);
    });
    worker.send('go', () => undefined);
    const code = await exit;
    if (signal.aborted) return [OUT_OF_TIME];
    if (worker.killed) return supervise(start(index, done), index, done);
    return code === 0 ? [] : ['a worker crashed'];
  }

  const first = Array.from({ length: PROCESSES }, (_, index) => start(index, 0));
  // Faults wait until every worker has connected.
  await Promise.all(first.map(({ ready }) => ready));
  return (await Promise.all(first.map((started, index) => supervise(started, index)))).flat();
}
