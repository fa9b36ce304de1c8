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
  /**
   * Deletes executions that finished before this, with their feedback, unless their parent is
   * unfinished. Like the cutoff for leftovers, it also takes agents' abandoned runs, and their
   * tasks whose last turn is older than this and than a day.
   */
  executionsEndedBefore?: Date;
  /**
   * Deletes the phrasings, and the evidence for lessons and rules, that were learned before this.
   * An error's lesson or a learned rule goes when too little of that is left.
   */
  cuesCreatedBefore?: Date;
  /**
   * Deletes Reasonlets that have had no run since this, with their finished runs and, unless
   * another version is in use, their cues. It keeps retired ones, definitions and versions approved
   * under them, what `requireReview` holds, and the ancestors of any that stay.
   */
  reasonletsUnusedSince?: Date;
}

export interface PrunePolicy extends PruneCutoffs {
  /** Leave the key out to prune every scope. */
  scope?: string;
  /** Rows to a transaction, up to 100,000. An input log is never split. Default 500. */
  batchSize?: number;
  /**
   * Does one batch, as for a transaction of your own. The report's `more` is true exactly when it
   * was full. Each call searches from the start, so raise `batchSize` in a large scope.
   */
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
