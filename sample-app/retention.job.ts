import { Injectable, Logger } from '@nestjs/common';
import { Cron, CronExpression } from '@nestjs/schedule';
import { ReasonletStore, unwrap } from 'nestjs-mnemosyne';

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000);

/** Retention the plain way. `nestjs-mnemosyne/schedule` adds a clean stop at shutdown. */
@Injectable()
export class RetentionJob {
  private readonly logger = new Logger(RetentionJob.name);

  constructor(private readonly store: ReasonletStore) {}

  @Cron(CronExpression.EVERY_DAY_AT_3AM, { name: 'retention', waitForCompletion: true })
  async prune(): Promise<void> {
    const policy = { leftoversEndedBefore: daysAgo(30), executionsEndedBefore: daysAgo(365) };
    // `manager: null` keeps background work out of any ambient transaction.
    const pruned = unwrap(await this.store.prune(policy, { manager: null }));
    this.logger.log(`Pruned ${JSON.stringify(pruned)}`);
  }
}
