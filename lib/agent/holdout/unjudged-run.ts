import { randomUUID } from 'node:crypto';
import type { Provenance } from '../../model/execution.js';
import type { RunRecord } from '../../model/run-record.js';
import type { CaptureOptions } from '../../store/call-options.js';
import type { AgentContext } from '../agent.context.js';
import { isUnderHoldout } from './draw.js';

/** Keeps a run that no judge will see in the impact report, if it is under a holdout. */
export class UnjudgedRun {
  private executionId = randomUUID();
  private stored: Promise<unknown> | undefined;

  constructor(
    private readonly context: AgentContext,
    private readonly run: { scope: string; provenance: Provenance },
    private readonly startedAt: number,
  ) {}

  async store(record: RunRecord): Promise<void> {
    const { context, executionId, startedAt } = this;
    context.monitor.runEnded(record);
    if (!isUnderHoldout(record.draw)) return;
    const run = { ...this.run, executionId, record };
    this.stored = this.write((options) =>
      context.runs!.addUnlearned(run, { ...options, startedAt }),
    );
    await this.stored;
  }

  /** A run that was given up as idle may end after all, and must not count twice. */
  takeBack(): void {
    const { context, executionId, stored } = this;
    if (!stored) return;
    const ref = { scope: this.run.scope, executionId };
    this.executionId = randomUUID();
    void this.write((options) => context.runs!.removeUnlearned(ref, options), stored);
  }

  private write(attempt: (options: CaptureOptions) => Promise<void>, after?: Promise<unknown>) {
    return this.context.queue.add(async (job) => {
      await after;
      await job.write(attempt);
      return { status: 'skipped', reason: 'no_verdict' };
    });
  }
}
