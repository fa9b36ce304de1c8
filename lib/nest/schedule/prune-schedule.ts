import type { ConfigurableModuleAsyncOptions } from '@nestjs/common';
import * as z from 'zod';
import { checkSetup } from '../../model/fields.js';
import { checkPrunePolicy } from '../../model/retention.js';
import type { PruneCutoffs, PrunePolicy } from '../../model/retention.js';

export interface PruneSchedule extends Pick<PrunePolicy, 'scope' | 'batchSize'> {
  /** A cron expression, such as `CronExpression.EVERY_DAY_AT_3AM`. */
  cron: string;
  /** Called for each run, and once at boot to check what it gives. */
  cutoffs: (now: Date) => PruneCutoffs;
  /** An IANA name. Default: the process's time zone. */
  timeZone?: string;
  /** The job's name in the `SchedulerRegistry`. */
  name?: string;
}

export type PruneScheduleAsyncOptions = ConfigurableModuleAsyncOptions<PruneSchedule>;

const scheduleSchema = z.strictObject({
  cron: z.string(),
  cutoffs: z.function(),
  timeZone: z.string().optional(),
  name: z.string().optional(),
  scope: z.unknown().optional(),
  batchSize: z.unknown().optional(),
});

/** A `scope` key is passed on even when it is undefined, for the store to refuse. */
export function policyAt(now: Date, schedule: PruneSchedule): PrunePolicy {
  const { cron, cutoffs, timeZone, name, ...limits } = schedule;
  return { ...cutoffs(now), ...limits };
}

/** Runs at boot, so that a mistake stops the app and not a later scheduled prune. */
export function checkSchedule(schedule: PruneSchedule): void {
  checkSetup(scheduleSchema, schedule, 'Invalid prune schedule');
  checkPrunePolicy(policyAt(new Date(), schedule));
}
