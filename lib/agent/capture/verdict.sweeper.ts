import type { DueRun } from '../../store/run.store.js';
import type { AgentContext } from '../agent.context.js';
import type { Job } from './capture.queue.js';
import { finishUnlessTurnLost, toEndedRun } from './finish-open-run.js';
import { JudgeFailed } from './judge.js';
import { LONGEST_WAIT_MS, underLease } from './lease.js';
import { OpenRun } from './open-run.js';
import { isRunning, judgeOf } from './run-state.js';

/** How many left-over runs a replica has judged at a time. */
const BATCH_SIZE = 16;
/** The pause after a sweep of many tenants is this many times the duration of its queries. */
const REST_FACTOR = 20;

/** Finishes the runs whose lease ran out, because a replica stopped or the evaluator was down. */
export class VerdictSweeper {
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;
  private isFailing = false;

  constructor(private readonly context: AgentContext) {}

  start(restMs = 0): void {
    if (this.isStopped) return;
    const delayMs = Math.max(this.context.settings.queue.leaseMs, restMs);
    this.timer = setTimeout(() => void this.sweep().then((ms) => this.start(ms)), delayMs).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  /** Gives the time to rest. It never rejects. */
  private async sweep(): Promise<number> {
    const { runs, queue, monitor, settings, lostTurns } = this.context;
    const query = { source: settings.source, leaseMs: settings.queue.leaseMs, limit: BATCH_SIZE };
    await lostTurns.reportAll({ signal: queue.signal, manager: null });
    try {
      for (;;) {
        const began = performance.now();
        const due = await runs.claimDue(query, { signal: queue.signal, manager: null });
        const restMs = REST_FACTOR * (performance.now() - began);
        this.isFailing = false;
        // One try each: the lease brings a run back later.
        await Promise.all(due.map((ref) => queue.addWhenFree((job) => this.finish(job, ref), 0)));
        if (due.length < BATCH_SIZE || this.isStopped) return restMs;
      }
    } catch (error) {
      if (!this.isFailing && !this.isStopped) monitor.sweepFailed(error);
      this.isFailing = true;
      return 0;
    }
  }

  private async finish(job: Job, { savedAt, ...ref }: DueRun): Promise<unknown> {
    const { context } = this;
    const found = await job
      .write((options) => new OpenRun(context, ref).read(options))
      .catch(async (error: unknown) => {
        // The codec may have lost its key for good.
        if (Date.now() - savedAt.getTime() > LONGEST_WAIT_MS) {
          await job.write((options) => context.runs.cancel(ref, options));
        }
        throw error;
      });
    if (found.status !== 'open' || !found.hasDeadline) return;
    const { turns, ending } = found.state;
    // It has expired, as when a client never reports its run.
    if (!ending) return job.write((options) => context.runs.cancel(ref, options));
    if (turns.some((turn) => isRunning(turn, found.now))) return;

    const run = toEndedRun(context, ref.scope, found, ending);
    const { outcome, judge } = run.ending;
    const hasJudge = judge === 'evaluator' || judge === judgeOf(context.settings);
    return underLease(context, run, () =>
      outcome || hasJudge
        ? finishUnlessTurnLost(context, job, run)
        : Promise.reject(new JudgeFailed('this replica cannot ask its success function')),
    );
  }
}
