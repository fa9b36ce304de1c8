import { effectiveVerdict } from '../../model/execution.js';
import type {
  Evaluation,
  Execution,
  ExecutionStatus,
  Feedback,
  Outcome,
  Provenance,
} from '../../model/execution.js';
import { sql } from '../connection/routine.js';

/** An execution's row without its nulls and its payloads. */
export interface ExecutionRow {
  id: string;
  reasonlet_id?: string;
  parent_execution_id?: string;
  status: ExecutionStatus;
  started_at: string;
  ended_at?: string;
  provenance: Provenance;
  outcome: Partial<Outcome>;
  evaluation: Partial<Evaluation>;
  feedback: Feedback;
}

/** An {@link ExecutionRow} of the row `e`. */
export const EXECUTION_JSON = sql`
  json_strip_nulls(json_build_object(
    'id', e.id, 'reasonlet_id', e.reasonlet_id, 'parent_execution_id', e.parent_execution_id,
    'status', e.status, 'started_at', e.started_at, 'ended_at', e.ended_at,
    'provenance', json_build_object(
      'source', e.source, 'runId', e.run_id, 'subjectId', e.subject_id, 'tags', e.tags),
    'outcome', json_build_object(
      'success', e.agent_success, 'durationMs', e.duration_ms, 'score', e.score),
    'evaluation', json_build_object('success', e.evaluator_success, 'score', e.evaluator_score),
    'feedback', json_build_object(
      'worked', e.human_success, 'utility', e.utility, 'correctness', e.correctness,
      'reusability', e.reusability, 'comment', e.comment)))`;

function unlessEmpty<T extends object>(fields: Partial<T>): T | null {
  return Object.keys(fields).length > 0 ? (fields as T) : null;
}

export function toExecution(row: ExecutionRow): Execution {
  const outcome = unlessEmpty<Outcome>(row.outcome);
  const evaluation = unlessEmpty<Evaluation>(row.evaluation);
  const feedback = unlessEmpty<Feedback>(row.feedback);
  return {
    id: row.id,
    reasonletId: row.reasonlet_id ?? null,
    parentExecutionId: row.parent_execution_id ?? null,
    status: row.status,
    provenance: row.provenance,
    outcome,
    evaluation,
    feedback,
    verdict: outcome && effectiveVerdict(outcome, evaluation, feedback),
    startedAt: new Date(row.started_at),
    endedAt: row.ended_at ? new Date(row.ended_at) : null,
  };
}

export function outcomeColumns(outcome?: Outcome | null, evaluation?: Evaluation | null) {
  return {
    agent_success: outcome?.success,
    duration_ms: outcome?.durationMs,
    score: outcome?.score,
    evaluator_success: evaluation?.success,
    evaluator_score: evaluation?.score,
  };
}

const COLUMNS = `
  scope id reasonlet_id parent_execution_id status started_at ended_at run_number
  agent_success duration_ms score evaluator_success evaluator_score
  human_success utility correctness reusability comment
  source run_id subject_id tags key_digest request_digest receipt
  question metadata result failure`
  .trim()
  .split(/\s+/);

/** False if the id or the idempotency key is taken. */
const insertExecution = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.insert_execution(_run mnemosyne.executions)
  RETURNS boolean LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO mnemosyne.executions
      (${COLUMNS.join(', ')}, resumable, has_leftovers, children_pruned)
    VALUES (${COLUMNS.map((column) => `_run.${column}`).join(', ')},
            _run.resumable IS TRUE, _run.has_leftovers IS TRUE, _run.children_pruned IS TRUE)
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
  END $$;`;

export const routines = [insertExecution];
