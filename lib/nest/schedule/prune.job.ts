import { Logger } from '@nestjs/common';
import type { OnModuleDestroy } from '@nestjs/common';
import type { PruneCounts } from '../../model/retention.js';
import type { MnemosyneBinding } from '../../module/mnemosyne.binding.js';
import { policyAt } from './prune-schedule.js';
import type { PruneSchedule } from './prune-schedule.js';

function describe(counts: PruneCounts): string {
  const { leftovers, executions, cues, reasonlets, lessonReports } = counts;
  return Object.entries({
    leftovers: leftovers.executions,
    executions,
    cues,
    reasonlets,
    lessonReports,
  })
    .filter(([, count]) => count !== undefined)
    .map(([kind, count]) => `${kind}=${count}`)
    .join(' ');
}

/** Runs one prune at a time. Replicas need no lock between them: a prune skips locked rows. */
export class PruneJob implements OnModuleDestroy {
  private readonly logger = new Logger('MnemosyneSchedule');
  private running: Promise<void> | undefined;
  private stopping = false;

  constructor(
    private readonly schedule: PruneSchedule,
    private readonly mnemosyne: MnemosyneBinding,
  ) {}

  /** Nest calls this before TypeORM closes its pool, so the batch in progress can finish. */
  async onModuleDestroy(): Promise<void> {
    this.stopping = true;
    await this.running;
  }

  protected async runUnlessBusy(): Promise<void> {
    if (this.stopping) return;
    if (this.running) return this.logger.warn('Skipped a prune: the last one is still running');
    this.running = this.prune();
    await this.running;
    this.running = undefined;
  }

  private async prune(): Promise<void> {
    const stop = new AbortController();
    const onProgress = (totals: PruneCounts) => {
      if (this.stopping) stop.abort(totals);
    };
    try {
      const policy = { ...policyAt(new Date(), this.schedule), onProgress };
      const result = await this.mnemosyne.store.prune(policy, {
        signal: stop.signal,
        manager: null,
      });
      if (result.ok) return this.logger.log(`Pruned ${describe(result.value)}`);
      const { code, message, detail } = result.error;
      const after = detail?.pruned ? `, after ${describe(detail.pruned)}` : '';
      this.logger.error(`Prune failed with ${code}: ${message}${after}`);
    } catch (error) {
      if (!stop.signal.aborted) return this.logger.error(error);
      this.logger.log(`Stopped for shutdown, after ${describe(stop.signal.reason as PruneCounts)}`);
    }
  }
}
