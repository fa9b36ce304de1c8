import type { Graph } from './graph.js';

export const REASONLET_STATUSES = ['active', 'pending_review', 'retired'] as const;
export type ReasonletStatus = (typeof REASONLET_STATUSES)[number];

/** One version of a procedure. */
export interface Reasonlet {
  id: string;
  name: string;
  intent: string | null;
  /** `1.0` for the first of a lineage, then `1.1`, `1.2` and so on. */
  version: string;
  graph: Graph;
  parentId: string | null;
  lineageId: string;
  status: ReasonletStatus;
  createdAt: Date;
}

/** A Reasonlet's track record. Pruning never lowers it. */
export interface Metrics {
  runs: number;
  successes: number;
  /** Runs that a person or the evaluator gave a verdict on. */
  judgedRuns: number;
  judgedSuccesses: number;
  lastExecutedAt: Date | null;
  lastSuccessAt: Date | null;
}

export interface ReasonletWithMetrics {
  reasonlet: Reasonlet;
  metrics: Metrics;
}

export interface RecentVerdict {
  success: boolean;
  judged: boolean;
}

export interface TrackRecord {
  metrics: Metrics;
  /** The verdicts of the latest runs, newest first. */
  recentVerdicts: RecentVerdict[];
}
