import { setMaxListeners } from 'node:events';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { waitFor } from '../../store/deadline.js';
import type { QueueOptions } from './agent-memory.options.js';
import { codeOf } from './agent.monitor.js';
import type { AgentMonitor } from './agent.monitor.js';
import type { CaptureReport } from './agent.types.js';

const LONGEST_RETRY_DELAY_MS = 30_000;

export interface Attempt {
  signal: AbortSignal;
  isLast: boolean;
}

/** Must be safe to repeat. It throws a `MnemosyneException` to fail. */
export type CaptureJob = (attempt: Attempt) => Promise<CaptureReport>;

/** Writes captures in the background, each in the async context of the call that added it. */
export class CaptureQueue {
  private readonly jobs = new Set<Promise<CaptureReport>>();
  private readonly waitingForSlot: (() => void)[] = [];
  private readonly shutdown = new AbortController();
  private freeSlots: number;

  constructor(
    private readonly options: Required<QueueOptions>,
    private readonly monitor: AgentMonitor,
  ) {
    this.freeSlots = options.concurrency;
    setMaxListeners(Infinity, this.shutdown.signal);
  }

  get pending(): number {
    return this.jobs.size;
  }

  /** Never rejects. */
  async add(job: CaptureJob): Promise<CaptureReport> {
    if (this.jobs.size >= this.options.size) return this.monitor.captureDropped('queue_full');
    const done = this.tryUntilDone(job).finally(() => this.jobs.delete(done));
    this.jobs.add(done);
    return done;
  }

  async settled(): Promise<void> {
    while (this.jobs.size > 0) await Promise.all(this.jobs);
  }

  /** Waits for the queue to empty, but not beyond the drain time-out. */
  async drain(): Promise<void> {
    const deadline = { signal: undefined, timeoutMs: this.options.drainTimeoutMs };
    await waitFor(this.settled(), deadline, 'empty queue').catch(() => undefined);
  }

  /** Drains, then drops what is left and whatever comes later. */
  async close(): Promise<void> {
    await this.drain();
    this.shutdown.abort();
    await this.settled();
  }

  private async tryUntilDone(job: CaptureJob): Promise<CaptureReport> {
    const { signal } = this.shutdown;
    // Lets the agent's answer go out first.
    await setImmediate();
    for (let retry = 0; ; retry++) {
      const isLast = retry === this.options.retries;
      try {
        return await this.inSlot(async () => {
          const report = await job({ signal, isLast });
          if (report.status === 'stored') this.monitor.counts.stored++;
          return report;
        });
      } catch (error) {
        if (signal.aborted) return this.monitor.captureDropped('shutdown');
        const code = codeOf(error);
        const mayPass = code === 'Conflict' || code === 'Unavailable';
        if (isLast || !mayPass) return this.monitor.captureDropped(code, error);
      }
      const longest = Math.min(this.options.retryDelayMs * 2 ** retry, LONGEST_RETRY_DELAY_MS);
      const delay = longest * (0.5 + Math.random() / 2);
      await setTimeout(delay, undefined, { signal }).catch(() => undefined);
    }
  }

  private async inSlot<T>(work: () => Promise<T>): Promise<T> {
    if (this.freeSlots > 0) this.freeSlots--;
    else await new Promise<void>((resolve) => this.waitingForSlot.push(resolve));
    try {
      this.shutdown.signal.throwIfAborted();
      return await work();
    } finally {
      const next = this.waitingForSlot.shift();
      if (next) next();
      else this.freeSlots++;
    }
  }
}
