import type { DueRun } from '../../postgres/executions/agent-runs.js';
import type { AgentContext } from '../agent.context.js';
import type { CaptureReport } from '../agent.types.js';
import type { Job } from './capture.queue.js';
import { finishSavedRun, stopWaiting } from './finish-saved-run.js';
import { LONGEST_WAIT_MS, underLease } from './lease.js';
import { isRunning, judgeOf } from './run-state.js';
import { SavedRun } from './saved-run.js';

/** How many left-over runs a replica has judged at a time. */
const BATCH_SIZE = 16;
/** Where a sweep must ask many tenants, it rests this many times as long as the asking took. */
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
        const due = await runs!.claimDue(query, { signal: queue.signal, manager: null });
        const restMs = REST_FACTOR * (performance.now() - began);
        this.isFailing = false;
        // One try each: the lease brings a run back later.
        await Promise.all(due.map((ref) => queue.add((job) => this.finish(job, ref), 0)));
        if (due.length < BATCH_SIZE || this.isStopped) return restMs;
      }
    } catch (error) {
      if (!this.isFailing && !this.isStopped) monitor.sweepFailed(error);
      this.isFailing = true;
      return 0;
    }
  }

  private async finish(job: Job, { savedAt, ...ref }: DueRun): Promise<CaptureReport> {
    const { context } = this;
    job.markSaved();
    const saved = new SavedRun(context, ref);
    const run = await job
      .write((options) => saved.read(options))
      .catch(async (error: unknown) => {
        // The codec may have lost its key for good.
        if (Date.now() - savedAt.getTime() > LONGEST_WAIT_MS) {
          await job.write((options) => context.runs!.cancel(ref, options));
        }
        throw error;
      });
    const ending = run.state?.ending;
    if (run.status !== 'open') return { status: 'skipped', reason: 'task_finished' };
    if (run.state.turns.some((turn) => isRunning(turn, run.now))) {
      return { status: 'deferred', executionId: ref.executionId };
    }

    const giveUp = stopWaiting.bind(undefined, context, saved, ending);
    const hasJudge =
      ending?.judge === 'evaluator' || (run.isTask && judgeOf(context.settings) === 'function');
    if (!ending || (!hasJudge && !ending.outcome)) {
      await job.write(giveUp);
      return context.monitor.captureDropped('shutdown');
    }
    return underLease(context, { ...ref, endedAt: ending.at, canResume: true, giveUp }, () =>
      finishSavedRun(context, job, saved, run),
    );
  }
}
