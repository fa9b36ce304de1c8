import cluster from 'node:cluster';
import type { Worker } from 'node:cluster';
import { addAbortListener } from 'node:events';
import { fileURLToPath } from 'node:url';
import { CLIENTS_PER_PROCESS, OPERATIONS_PER_ERA, PROCESSES } from './setting.js';
import type { Assignment, LedgerEntry, Progress, Report } from './setting.js';

const HOLDOUT = 0.3;
const THIS_CHECKOUT = fileURLToPath(new URL('..', import.meta.url));
export const OUT_OF_TIME = 'a worker ran out of time';

// Under the default, a connection that was on its way to a killed worker would hang.
cluster.schedulingPolicy = cluster.SCHED_NONE;

export interface Work extends Pick<Assignment, 'seed' | 'codec' | 'folder'> {
  /** Asked after each operation. Those under way by then are finished too. Default: never. */
  isOver?: () => boolean;
  /** Whose workers and library to run. */
  checkout?: string;
  firstClient?: number;
}

/** Runs the workers to their end, and gives a problem for each that did not get there. */
export async function runWorkers(
  urls: { direct: string; pooled: string },
  { checkout = THIS_CHECKOUT, firstClient = 0, isOver = () => false, ...work }: Work,
  onMessage: (message: Report | LedgerEntry, worker: Worker) => void,
  signal: AbortSignal,
) {
  const working = new Set<Worker>();
  let clients = firstClient;
  let done = 0;
  const progress: Progress = { era: 0, isOver: false };

  function start(index: number) {
    const assignment: Assignment = {
      ...work,
      url: index === 0 ? urls.pooled : urls.direct,
      byTenant: index === 1,
      holdout: index % 2 === 0 ? HOLDOUT : 0,
      firstClient: (clients += CLIENTS_PER_PROCESS),
    };
    const args = [JSON.stringify(assignment)];
    cluster.setupPrimary({ exec: 'stress/worker.ts', args, cwd: checkout });
    // A message to a worker that has just been killed is an error.
    const worker = cluster.fork().on('error', () => undefined);
    const timeLimit = addAbortListener(signal, () => worker.process.kill('SIGKILL'));
    const exit = new Promise<number | null>((closed) => worker.process.once('close', closed));
    void exit.then(() => timeLimit[Symbol.dispose]());
    const connected = new Promise((said) => worker.once('message', said));
    return { worker, exit, ready: Promise.race([connected, exit]) };
  }

  /** One count for all keeps a slow process in the others' era, and lets all end together. */
  function countOperation(): void {
    const era = Math.floor(++done / OPERATIONS_PER_ERA);
    if (progress.isOver || (era === progress.era && !isOver())) return;
    Object.assign(progress, { era, isOver: isOver() });
    for (const worker of working) worker.send(progress);
  }

  /** Replaces the worker each time that a fault kills it. */
  async function supervise(started: ReturnType<typeof start>, index: number): Promise<string[]> {
    const { worker, exit, ready } = started;
    await ready;
    worker.on('message', (message: Report | LedgerEntry) => {
      onMessage(message, worker);
      if ('answers' in message) countOperation();
    });
    working.add(worker);
    worker.send(progress);
    const code = await exit;
    working.delete(worker);
    if (signal.aborted) return [OUT_OF_TIME];
    if (worker.process.killed) return supervise(start(index), index);
    return code === 0 ? [] : ['a worker crashed'];
  }

  const first = Array.from({ length: PROCESSES }, (_, index) => start(index));
  // Faults wait until every worker has connected.
  await Promise.all(first.map(({ ready }) => ready));
  return (await Promise.all(first.map(supervise))).flat();
}
