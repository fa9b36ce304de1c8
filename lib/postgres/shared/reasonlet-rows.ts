import * as z from 'zod';
import type { Provenance } from '../../model/execution.js';
import { id, identifier, label, toStorableText } from '../../model/fields.js';
import { defaultName, graphDigest, graphSchema, toolsOf } from '../../model/graph.js';
import type { Graph } from '../../model/graph.js';
import { REASONLET_STATUSES, recentStepsSchema } from '../../model/reasonlet.js';
import type { ReasonletDetails, RecentStep } from '../../model/reasonlet.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import { METRICS_FIELDS, metricsResult } from './metrics-rows.js';
import { columnsOf, subjectId, tags, time } from './stored-fields.js';

/** The columns of `mnemosyne.reasonlets`, as an export holds them. Inserts go by this list too. */
export const REASONLET_FIELDS = {
  id,
  lineageId: id,
  parentId: id.optional(),
  version: z.int32().min(0),
  status: z.enum(REASONLET_STATUSES),
  definitionKey: identifier.optional(),
  createdAt: time,
  name: label,
  renamedAt: time.optional(),
  intent: identifier.optional(),
  graph: graphSchema,
  recentSteps: recentStepsSchema.optional(),
  authored: z.boolean(),
  inherited: z.literal(true).optional(),
  impersonal: z.boolean(),
  source: identifier.optional(),
  runId: identifier.optional(),
  subjectId,
  tags,
};

const reasonlet = result.row({
  id: result.text,
  name: result.text,
  intent: result.nullable(result.text),
  version: result.mapped(result.number, (version) => `1.${version}`),
  graph: result.document<Graph>(),
  recentSteps: result.optional(result.document<RecentStep[]>()),
  parentId: result.nullable(result.text),
  lineageId: result.text,
  status: result.oneOf(REASONLET_STATUSES),
  definitionKey: result.optional(result.text),
  instructions: result.optional(result.text),
  inherited: result.optional(result.boolean),
  createdAt: result.time,
});

export const reasonletResult = result.row({ reasonlet, metrics: metricsResult });

/** The {@link reasonletResult} of the row `r`. It looks up the `metrics` row unless that is given. */
export const reasonletJson = (r: string, metrics?: string) =>
  reasonletResult.of({
    reasonlet: reasonlet.from(r, {
      instructions: sql`CASE WHEN ${r}.definition_key IS NOT NULL AND ${r}.status = 'active' THEN (
        SELECT instructions FROM mnemosyne.definitions
        WHERE (scope, key) = (_scope, ${r}.definition_key)) END`,
    }),
    metrics: metrics
      ? metricsResult.from(metrics)
      : sql`(
      SELECT ${metricsResult.from('m')} FROM mnemosyne.metrics m
      WHERE (m.scope, m.reasonlet_id) = (_scope, ${r}.id))`,
  });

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

interface Procedure extends ReasonletDetails {
  graph: Graph;
  provenance: Provenance;
  parentId?: string | null;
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

/** Reads the row that `graphColumns` and its companions sent. */
const toReasonletRow = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.to_reasonlet_row(_scope text, _columns jsonb)
  RETURNS mnemosyne.reasonlets LANGUAGE plpgsql STABLE AS $$
  DECLARE
    reasonlet mnemosyne.reasonlets := jsonb_populate_record(NULL::mnemosyne.reasonlets, _columns);
  BEGIN
    reasonlet.scope := _scope;
    reasonlet.graph := _columns ->> 'graph_text';
    RETURN reasonlet;
  END $$;`;

/** Gives how many it stored. It leaves out those whose id, graph or version number is taken. */
const insertReasonlets = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.insert_reasonlets(
    _new mnemosyne.reasonlets[], _metrics mnemosyne.metrics[]
  ) RETURNS integer LANGUAGE plpgsql AS $$
  DECLARE
    stored integer;
  BEGIN
    WITH created AS (
      INSERT INTO mnemosyne.reasonlets (scope, graph_digest, tools, ${columnsOf(REASONLET_FIELDS)})
      SELECT scope, graph_digest, tools, ${columnsOf(REASONLET_FIELDS)} FROM unnest(_new)
      ON CONFLICT DO NOTHING
      RETURNING scope, id, lineage_id
    )
    INSERT INTO mnemosyne.metrics (scope, reasonlet_id, lineage_id, ${columnsOf(METRICS_FIELDS)})
    SELECT created.scope, id, created.lineage_id, ${columnsOf(METRICS_FIELDS)}
    FROM created JOIN unnest(_metrics) given ON given.reasonlet_id = created.id;
    GET DIAGNOSTICS stored = ROW_COUNT;
    RETURN stored;
  END $$;`;

export const routines = [toReasonletRow, insertReasonlets];
