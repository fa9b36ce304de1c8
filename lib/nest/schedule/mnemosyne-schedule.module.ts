import { ConfigurableModuleBuilder, Module } from '@nestjs/common';
import type { FactoryProvider } from '@nestjs/common';
import { Cron, SchedulerRegistry } from '@nestjs/schedule';
import { BINDING_PROVIDERS, MnemosyneBinding } from '../../module/mnemosyne.binding.js';
import { checkSchedule } from './prune-schedule.js';
import type { PruneSchedule } from './prune-schedule.js';
import { PruneJob } from './prune.job.js';

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } =
  new ConfigurableModuleBuilder<PruneSchedule>({ moduleName: 'MnemosyneSchedule' }).build();

const job: FactoryProvider = {
  provide: PruneJob,
  inject: [MODULE_OPTIONS_TOKEN, MnemosyneBinding, { token: SchedulerRegistry, optional: true }],
  useFactory(schedule: PruneSchedule, mnemosyne: MnemosyneBinding, scheduler?: SchedulerRegistry) {
    if (!scheduler) {
      throw new Error('MnemosyneScheduleModule needs the app to import ScheduleModule.forRoot()');
    }
    checkSchedule(schedule);
    const { cron, name, timeZone } = schedule;

    // A class for each schedule, because `@Cron` keeps its expression on the method.
    class ScheduledPruneJob extends PruneJob {
      @Cron(cron, { name, timeZone })
      onTick(): Promise<void> {
        return this.runUnlessBusy();
      }
    }
    return new ScheduledPruneJob(schedule, mnemosyne);
  },
};

/**
 * Prunes on a schedule. Import it once for each policy, beside `ScheduleModule.forRoot()`. A tick
 * is skipped while the last is running, and a failure is logged. The job ignores `currentManager`.
 */
@Module({ providers: [...BINDING_PROVIDERS, job] })
export class MnemosyneScheduleModule extends ConfigurableModuleClass {}
