import { setMaxListeners } from 'node:events';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { isRetryable, unwrap } from '../../model/result.js';
import type { CaptureOptions } from '../../store/call-options.js';
import { waitFor } from '../../store/deadline.js';
import { perform } from '../../store/perform.js';
import type { QueueOptions } from '../agent-memory.options.js';
import { codeOf } from '../agent.monitor.js';
import type { AgentMonitor } from '../agent.monitor.js';
import type { CaptureReport } from '../agent.types.js';

const LONGEST_RETRY_DELAY_MS = 30_000;

/** Must be safe to repeat. Its options keep it out of the caller's transaction. */
type Attempt<T> = (options: CaptureOptions) => Promise<T>;

/** What a capture does its work through. Each stage is retried alone, so none is paid for twice. */
export interface Job {
  /** Aborts when the application shuts down. */
  signal: AbortSignal;
  /** For database work, which waits for one of the queue's slots. */
  write<T>(attempt: Attempt<T>): Promise<T>;
  /** For a wait on a model, which holds up nobody else. */
  retry<T>(attempt: Attempt<T>): Promise<T>;
  /** Says that the run is in the database, so that it no longer takes up room in the queue. */
  markSaved(): void;
}

/** Runs captures in the background, each in the async context of the call that added it. */
export class CaptureQueue {
  private readonly captures = new Set<Promise<CaptureReport>>();
  private readonly unsaved = new Set<Job>();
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
    return this.captures.size;
  }

  get signal(): AbortSignal {
    return this.shutdown.signal;
  }

  /** Never rejects: a capture that throws is reported as dropped. */
  async add(
    capture: (job: Job) => Promise<CaptureReport>,
    retries = this.options.retries,
  ): Promise<CaptureReport> {
    if (this.unsaved.size >= this.options.size) return this.monitor.captureDropped('queue_full');
    const job = this.newJob(retries);
    this.unsaved.add(job);
    const done = this.report(() => capture(job)).finally(() => {
      this.unsaved.delete(job);
      this.captures.delete(done);
    });
    this.captures.add(done);
    return done;
  }

  /** For a caller that waits for its own work, and handles its failures. */
  newJob(retries = this.options.retries): Job {
    const job: Job = {
      signal: this.signal,
      retry: (attempt) => this.retry(attempt, retries),
      write: (attempt) => this.retry((options) => this.inSlot(() => attempt(options)), retries),
      markSaved: () => this.unsaved.delete(job),
    };
    return job;
  }

  async settled(): Promise<void> {
    while (this.captures.size > 0) await Promise.all(this.captures);
  }

  /** Waits for the queue to empty, but not beyond the drain time-out. */
  async drain(): Promise<void> {
    const deadline = { signal: undefined, timeoutMs: this.options.drainTimeoutMs };
    await waitFor(this.settled(), deadline, 'empty queue').catch(() => undefined);
  }

  /** Drains, then stops what is left and whatever comes later. */
  async close(): Promise<void> {
    await this.drain();
    this.shutdown.abort();
    await this.settled();
  }

  private async report(capture: () => Promise<CaptureReport>): Promise<CaptureReport> {
    // Lets the agent's answer go out first.
    await setImmediate();
    try {
      const report = unwrap(await perform('agent.capture', { signal: this.signal }, capture));
      if (report.status === 'stored') this.monitor.counts.stored++;
      return report;
    } catch (error) {
      if (this.signal.aborted) return this.monitor.captureDropped('shutdown');
      return this.monitor.captureDropped(codeOf(error), error);
    }
  }

  private async retry<T>(attempt: Attempt<T>, retries: number): Promise<T> {
    const { signal } = this;
    for (let retry = 0; ; retry++) {
      try {
        signal.throwIfAborted();
        return await attempt({ signal, manager: null });
      } catch (error) {
        if (retry === retries || !isRetryable(error)) throw error;
      }
      const longest = Math.min(this.options.retryDelayMs * 2 ** retry, LONGEST_RETRY_DELAY_MS);
      await setTimeout(longest * (0.5 + Math.random() / 2), undefined, { signal });
    }
  }

  private async inSlot<T>(work: () => Promise<T>): Promise<T> {
    if (this.freeSlots > 0) this.freeSlots--;
    else await new Promise<void>((resolve) => this.waitingForSlot.push(resolve));
    try {
      this.signal.throwIfAborted();
      return await work();
    } finally {
      const next = this.waitingForSlot.shift();
      if (next) next();
      else this.freeSlots++;
    }
  }
}
