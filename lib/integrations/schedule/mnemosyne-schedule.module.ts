import { Module } from '@nestjs/common';
import type { DynamicModule, FactoryProvider } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { Cron, SchedulerRegistry } from '@nestjs/schedule';
import { checkSchedule } from './prune-schedule.js';
import type { PruneSchedule, PruneScheduleAsyncOptions } from './prune-schedule.js';
import { PruneJob } from './prune.job.js';

const SCHEDULE = Symbol('PruneSchedule');

const job: FactoryProvider = {
  provide: PruneJob,
  inject: [SCHEDULE, ModuleRef, { token: SchedulerRegistry, optional: true }],
  useFactory(schedule: PruneSchedule, moduleRef: ModuleRef, scheduler?: SchedulerRegistry) {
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
    return new ScheduledPruneJob(schedule, moduleRef);
  },
};

/** Prunes on a schedule. Import it once for each policy, beside `ScheduleModule.forRoot()`. */
@Module({})
export class MnemosyneScheduleModule {
  static register(schedule: PruneSchedule): DynamicModule {
    return this.registerAsync({ useFactory: () => schedule });
  }

  static registerAsync({ imports, inject, useFactory }: PruneScheduleAsyncOptions): DynamicModule {
    return {
      module: MnemosyneScheduleModule,
      imports: imports ?? [],
      providers: [{ provide: SCHEDULE, inject, useFactory }, job],
    };
  }
}
