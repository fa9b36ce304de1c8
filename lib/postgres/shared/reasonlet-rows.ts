import type { Provenance } from '../../model/execution.js';
import { toStorableText } from '../../model/fields.js';
import { defaultName, graphDigest, toolsOf } from '../../model/graph.js';
import type { Graph } from '../../model/graph.js';
import type { Metrics, ReasonletStatus, ReasonletWithMetrics } from '../../model/reasonlet.js';
import { sql } from '../connection/routine.js';

// Rows travel as positional arrays: building and parsing results is most of a small search.

export type MetricsRow = [
  runs: number,
  successes: number,
  judgedRuns: number,
  judgedSuccesses: number,
  lastExecutedAt: number | null,
  lastSuccessAt: number | null,
];

export type ReasonletRow = [
  id: string,
  name: string,
  intent: string | null,
  version: number,
  graph: Graph,
  parentId: string | null,
  lineageId: string,
  status: ReasonletStatus,
  createdAt: number,
  metrics: MetricsRow,
];

const epochMs = (time: string) => sql`date_part('epoch', ${time}) * 1000`;

/** A {@link MetricsRow} of the row `m`. */
export const METRICS_JSON = sql`
  json_build_array(m.runs, m.successes, m.judged_runs, m.judged_successes,
                   ${epochMs('m.last_executed_at')}, ${epochMs('m.last_success_at')})`;

/** A {@link ReasonletRow} of the row `r`. */
export const REASONLET_JSON = sql`
  json_build_array(
    r.id, r.name, r.intent, r.version, r.graph, r.parent_id, r.lineage_id, r.status,
    ${epochMs('r.created_at')},
    (SELECT ${METRICS_JSON} FROM mnemosyne.metrics m
     WHERE (m.scope, m.reasonlet_id) = (r.scope, r.id)))`;

export function toMetrics(row: MetricsRow): Metrics {
  const [runs, successes, judgedRuns, judgedSuccesses, executedAt, succeededAt] = row;
  return {
    runs,
    successes,
    judgedRuns,
    judgedSuccesses,
    lastExecutedAt: executedAt === null ? null : new Date(executedAt),
    lastSuccessAt: succeededAt === null ? null : new Date(succeededAt),
  };
}

export function toReasonlet(row: ReasonletRow): ReasonletWithMetrics {
  const [id, name, intent, version, graph, parentId, lineageId, status, createdAt, metrics] = row;
  return {
    reasonlet: {
      id,
      name,
      intent,
      version: `1.${version}`,
      graph,
      parentId,
      lineageId,
      status,
      createdAt: new Date(createdAt),
    },
    metrics: toMetrics(metrics),
  };
}

export function provenanceColumns({ source, runId, subjectId, tags }: Provenance) {
  return { source, run_id: runId, subject_id: subjectId, tags };
}

/** The graph travels as a string, because jsonb would reorder its keys. */
export function graphColumns(graph: Graph) {
  return {
    graph_text: JSON.stringify(graph),
    graph_digest: graphDigest(graph),
    tools: toolsOf(graph),
  };
}

interface Procedure {
  graph: Graph;
  provenance: Provenance;
  name?: string;
  intent?: string;
  parentId?: string | null;
  impersonal?: boolean;
}

/** The row that a capture's graph becomes if the scope does not hold it yet. */
export function capturedReasonletColumns(procedure: Procedure, requireReview: boolean) {
  const { graph, provenance, name, intent, parentId, impersonal = false } = procedure;
  // An impersonal row keeps its subject only so that an erase can find and scrub it.
  const { source, subjectId } = provenance;
  return {
    ...graphColumns(graph),
    ...provenanceColumns(impersonal ? { source, subjectId } : provenance),
    name: name ?? toStorableText(defaultName(graph)),
    intent,
    parent_id: parentId,
    impersonal,
    authored: false,
    status: requireReview ? 'pending_review' : 'active',
  };
}
