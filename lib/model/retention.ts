import * as z from 'zod';
import { callback, check, date, identifier } from './fields.js';
import type { PruneCounts } from './prune-counts.js';

export type { PruneCounts };

export interface PruneReport extends PruneCounts {
  /** True when a `singleBatch` prune filled its batch, so that more may be due. */
  more: boolean;
}

export interface PruneCutoffs {
  /** Clears the position, input log and question of executions that finished before this. */
  leftoversEndedBefore?: Date;
  /** Deletes executions that finished before this, with their feedback. */
  executionsEndedBefore?: Date;
  /** Deletes phrasings, and the reports behind lessons, that were learned before this. */
  cuesCreatedBefore?: Date;
  /** Deletes Reasonlets that have had no run since this. */
  reasonletsUnusedSince?: Date;
}

export interface PrunePolicy extends PruneCutoffs {
  /** Leave the key out to prune every scope. */
  scope?: string;
  /** Rows to a transaction, up to 100,000. An input log is never split. Default 500. */
  batchSize?: number;
  /** Does one batch. The report's `more` is true exactly when it was full. */
  singleBatch?: boolean;
  /** Counts what is due, and deletes nothing. It cannot be combined with `singleBatch`. */
  dryRun?: boolean;
  /** Called after each batch, with the totals so far. */
  onProgress?: (totals: PruneCounts) => unknown;
}

const CLOCK_SKEW_MS = 5 * 60_000;

const cutoff = date
  .refine(
    (time) => time.getTime() <= Date.now() + CLOCK_SKEW_MS,
    'lies in the future, which would delete live data; check the sign of the retention window',
  )
  .optional();

const cutoffs = {
  leftoversEndedBefore: cutoff,
  executionsEndedBefore: cutoff,
  cuesCreatedBefore: cutoff,
  reasonletsUnusedSince: cutoff,
};
const cutoffNames = Object.keys(cutoffs) as (keyof PruneCutoffs)[];

const policySchema = z
  .strictObject({
    ...cutoffs,
    scope: identifier.exactOptional(),
    batchSize: z.int().min(1).max(100_000).default(500),
    singleBatch: z.boolean().optional(),
    dryRun: z.boolean().optional(),
    onProgress: callback<PrunePolicy['onProgress']>().optional(),
  })
  .refine(
    (policy) => cutoffNames.some((name) => policy[name]),
    `needs at least one of ${cutoffNames.join(', ')}`,
  )
  .refine(
    (policy) => !(policy.singleBatch && policy.dryRun),
    'cannot combine singleBatch with dryRun',
  );

export type CheckedPrunePolicy = z.output<typeof policySchema>;

/** A malformed policy is a bug in the host, and throws: a result could be ignored for years. */
export function checkPrunePolicy(policy: PrunePolicy): CheckedPrunePolicy {
  try {
    return check(policySchema, policy);
  } catch (error) {
    throw new TypeError(`Invalid prune policy: ${(error as Error).message}`);
  }
}
