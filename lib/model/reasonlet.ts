import * as z from 'zod';
import { identifier, label, listOf } from './fields.js';
import type { Graph } from './graph.js';
import { LIMITS } from './limits.js';

export const REASONLET_STATUSES = ['active', 'pending_review', 'superseded', 'retired'] as const;
export type ReasonletStatus = (typeof REASONLET_STATUSES)[number];

/** How recent runs took a step. Each number says how many successful runs ago that was last so. */
export interface RecentStep {
  arguments: Record<string, number>;
  repeated?: number;
}

const runsAgo = z.int().min(0);

export const recentStepsSchema = listOf(
  z.strictObject({ arguments: z.record(z.string(), runsAgo), repeated: runsAgo.optional() }),
  LIMITS.graphNodes,
);

/** One version of a procedure. */
export interface Reasonlet {
  id: string;
  name: string;
  intent: string | null;
  /** `1.0` for the first of a lineage, then `1.1`, `1.2` and so on. */
  version: string;
  graph: Graph;
  /** An entry for each node, once an agent's runs have differed from what the graph records. */
  recentSteps?: RecentStep[];
  parentId: string | null;
  lineageId: string;
  status: ReasonletStatus;
  /** The key of `define` whose lineage this is a version in, if any. */
  definitionKey?: string;
  /** What a person wrote for its key. Only the version in force has them. */
  instructions?: string;
  /** It stands for a definition of the scope's parent. */
  inherited?: boolean;
  createdAt: Date;
}

/** What a capture may say of its graph. It is kept if the graph is new to the scope. */
export interface ReasonletDetails {
  name?: string;
  intent?: string;
  /** The graph holds nobody's data, so it outlives the erasure of its subject. */
  impersonal?: boolean;
}

export const reasonletDetails = z.object({
  name: label.optional(),
  intent: identifier.optional(),
  impersonal: z.boolean().optional(),
});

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
