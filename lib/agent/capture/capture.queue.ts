import { setMaxListeners } from 'node:events';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { isMisconfigured, isRetryable, unwrap } from '../../model/result.js';
import { Semaphore } from '../../store/semaphore.js';
import type { CaptureOptions } from '../../store/call-options.js';
import { waitFor } from '../../store/deadline.js';
import { perform } from '../../store/perform.js';
import type { QueueOptions } from '../agent-memory.options.js';
import { codeOf } from '../agent.monitor.js';
import type { AgentMonitor } from '../agent.monitor.js';
import type { DroppedReport } from '../agent.types.js';

const LONGEST_RETRY_DELAY_MS = 30_000;
/** How many captures of `addWhenFree` run at once. Most of their time is a wait on a model. */
const MOST_PATIENT_JOBS = 32;

/** Must be safe to repeat. Its options keep it out of the caller's transaction. */
type Attempt<T> = (options: CaptureOptions) => Promise<T>;

/** Runs the stages of one capture. Each is retried by itself, so no model call is repeated. */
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
  private readonly captures = new Set<Promise<unknown>>();
  private readonly unsaved = new Set<Job>();
  private readonly patientJobs = new Semaphore(MOST_PATIENT_JOBS);
  private readonly shutdown = new AbortController();
  private readonly slots: Semaphore;

  constructor(
    private readonly options: Required<QueueOptions>,
    private readonly monitor: AgentMonitor,
  ) {
    this.slots = new Semaphore(options.concurrency);
    setMaxListeners(Infinity, this.shutdown.signal);
  }

  get pending(): number {
    return this.captures.size;
  }

  get signal(): AbortSignal {
    return this.shutdown.signal;
  }

  /** Drops the work if the queue is full. It never rejects: work that throws is reported as dropped. */
  add<T>(work: (job: Job) => Promise<T>): Promise<T | DroppedReport> {
    if (this.unsaved.size >= this.options.size) {
      return Promise.resolve(this.monitor.captureDropped('queue_full'));
    }
    const job = this.newJob();
    this.unsaved.add(job);
    return this.track(() => work(job)).finally(() => this.unsaved.delete(job));
  }

  /** As `add`, for a caller that can wait. The work takes no room from live agents' runs. */
  addWhenFree<T>(work: (job: Job) => Promise<T>, retries?: number): Promise<T | DroppedReport> {
    return this.track(() => this.inTurn(this.patientJobs, () => work(this.newJob(retries))));
  }

  /** For a caller that waits for its own work, and handles its failures. */
  newJob(retries = this.options.retries): Job {
    const job: Job = {
      signal: this.signal,
      retry: (attempt) => this.retry(attempt, retries),
      write: (attempt) =>
        this.retry((options) => this.inTurn(this.slots, () => attempt(options)), retries),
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

  private track<T>(work: () => Promise<T>): Promise<T | DroppedReport> {
    const done = this.report(work).finally(() => this.captures.delete(done));
    this.captures.add(done);
    return done;
  }

  private async report<T>(work: () => Promise<T>): Promise<T | DroppedReport> {
    // Lets the agent's answer go out first.
    await setImmediate();
    try {
      return unwrap(await perform('agent.capture', { signal: this.signal }, work));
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
        if (retry === retries || !isRetryable(error) || isMisconfigured(error)) throw error;
      }
      const longest = Math.min(this.options.retryDelayMs * 2 ** retry, LONGEST_RETRY_DELAY_MS);
      await setTimeout(longest * (0.5 + Math.random() / 2), undefined, { signal });
    }
  }

  /** The wait has no signal, since thousands of listeners on one would each slow the next down. */
  private inTurn<T>(semaphore: Semaphore, work: () => Promise<T>): Promise<T> {
    return semaphore.run({ signal: undefined, timeoutMs: Infinity }, 'turn', () => {
      this.signal.throwIfAborted();
      return work();
    });
  }
}
