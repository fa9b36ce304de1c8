// What the people who supervise agents ask of a store.
import type { ReasonletStatus, ReasonletWithMetrics } from '../model/reasonlet.js';
import type { ListInput, ReasonletPageInput, ReasonletRef, ScopeRef } from './store.types.js';

/** Each order puts the highest or latest first. */
export const PROCEDURE_ORDERS = ['created', 'lastRun', 'runs', 'failures'] as const;
export type ProcedureOrder = (typeof PROCEDURE_ORDERS)[number];

export interface ProceduresQuery extends ListInput {
  /** Each of its words must be part of the name, the key or a tool's name, in any case. */
  search?: string;
  /** Default `created`. */
  orderBy?: ProcedureOrder;
}

/** A lineage, shown by one of its versions. */
export interface ProcedureEntry extends ReasonletWithMetrics {
  /** How many versions the lineage has, if the store can tell. */
  versions?: number;
}

export interface ActivityQuery extends ScopeRef {
  since: Date;
}

export interface RunCounts {
  runs: number;
  successes: number;
}

/** How the stored runs of a period went. */
export interface Activity {
  /** Each 24 hours from `since` in which a run ended, oldest first. */
  days: (RunCounts & { start: Date })[];
  /**
   * The five lineages that failed most, over all their versions, and retired ones last. Each is
   * shown by the version that ran most.
   */
  failing: (RunCounts & Pick<ReasonletWithMetrics, 'reasonlet'>)[];
}

export interface QuestionsQuery extends ReasonletPageInput {
  /** Gives only the question that this run taught. */
  executionId?: string;
}

/** The text of a cue. */
export interface KnownQuestion {
  /** Null if the `payloadCodec` cannot decode it. */
  question: string | null;
  /** It was given to `define`, and not learned from a run. */
  defined: boolean;
}

export interface RenameInput extends ReasonletRef {
  name: string;
  /** What the person saw. If that has changed, nothing is done and the error has `detail.stale`. */
  expected?: { name: string };
}

export interface DecisionInput extends ReasonletRef {
  /** What the person saw. If that has changed, nothing is done and the error has `detail.stale`. */
  expected?: {
    status: ReasonletStatus;
    /** Under a definition, the version in force, if there is one. */
    inForceId?: string;
  };
}
