import * as z from 'zod';
import { effectiveVerdict, EXECUTION_STATUSES } from '../../model/execution.js';
import type { Evaluation, Execution, Outcome } from '../../model/execution.js';
import { comment, fraction, id, identifier, payload, question } from '../../model/fields.js';
import { runRecordSchema } from '../../model/run-record.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import { RECORD_COLUMNS } from '../impact/record-columns.js';
import { IN_SCOPE } from './in-scope.js';
import { columnsOf, count, digest, subjectId, tags, time } from './stored-fields.js';

/** The columns of `mnemosyne.executions`, as an export holds them. */
export const EXECUTION_FIELDS = {
  id,
  reasonletId: id.optional(),
  parentExecutionId: id.optional(),
  status: z.enum(EXECUTION_STATUSES),
  startedAt: time,
  endedAt: time.optional(),
  runNumber: count.optional(),
  source: identifier,
  runId: identifier.optional(),
  subjectId,
  tags,
  agentSuccess: z.boolean().optional(),
  durationMs: z.number().min(0).optional(),
  score: fraction.optional(),
  evaluatorSuccess: z.boolean().optional(),
  evaluatorScore: fraction.optional(),
  humanSuccess: z.boolean().optional(),
  utility: fraction.optional(),
  correctness: fraction.optional(),
  reusability: fraction.optional(),
  comment: comment.optional(),
  question: question.optional(),
  metadata: payload.optional(),
  result: payload.optional(),
  failure: payload.optional(),
  keyDigest: digest.optional(),
  requestDigest: digest.optional(),
  receipt: z.record(identifier, identifier).optional(),
  resumable: z.boolean(),
  hasLeftovers: z.boolean(),
  childrenPruned: z.boolean(),
  record: runRecordSchema.optional(),
};

/** What an insert writes. */
export const EXECUTION_COLUMNS = { ...EXECUTION_FIELDS, ...RECORD_COLUMNS };

const optionalText = result.optional(result.text);
const optionalNumber = result.optional(result.number);

export const executionStatus = result.oneOf(EXECUTION_STATUSES);
export const evaluationResult = result.row({ success: result.boolean, score: optionalNumber });

/** The {@link evaluationResult} of the row `e`, or NULL. */
export const evaluationJson = (e: string) => sql`
  CASE WHEN ${e}.evaluator_success IS NOT NULL THEN
    ${evaluationResult.of({ success: `${e}.evaluator_success`, score: `${e}.evaluator_score` })}
  END`;

const provenance = result.row({
  source: result.text,
  runId: optionalText,
  subjectId: optionalText,
  tags: result.optional(result.list(result.text)),
});

const outcome = result.row({
  success: result.boolean,
  durationMs: optionalNumber,
  score: optionalNumber,
});

const feedback = result.row({
  worked: result.optional(result.boolean),
  utility: optionalNumber,
  correctness: optionalNumber,
  reusability: optionalNumber,
  comment: optionalText,
});

const execution = result.row({
  id: result.text,
  reasonletId: result.nullable(result.text),
  parentExecutionId: result.nullable(result.text),
  status: executionStatus,
  provenance,
  outcome: result.nullable(outcome),
  evaluation: result.nullable(evaluationResult),
  feedback: result.mapped(feedback, (given) => (Object.keys(given).length > 0 ? given : null)),
  startedAt: result.time,
  endedAt: result.nullable(result.time),
});

export const executionResult = result.mapped(execution, (run): Execution => {
  const verdict = run.outcome && effectiveVerdict(run.outcome, run.evaluation, run.feedback);
  return { ...run, verdict };
});

/** The {@link executionResult} of the row `e`. */
export const executionJson = (e: string) =>
  execution.from(e, {
    provenance: provenance.from(e),
    outcome: sql`CASE WHEN ${e}.agent_success IS NOT NULL THEN ${outcome.from(e, {
      success: `${e}.agent_success`,
    })} END`,
    evaluation: evaluationJson(e),
    feedback: feedback.from(e, { worked: `${e}.human_success` }),
  });

export function outcomeColumns(outcome?: Outcome | null, evaluation?: Evaluation | null) {
  return {
    agent_success: outcome?.success,
    duration_ms: outcome?.durationMs,
    score: outcome?.score,
    evaluator_success: evaluation?.success,
    evaluator_score: evaluation?.score,
  };
}

const { resumable: _1, hasLeftovers: _2, childrenPruned: _3, ...GIVEN_COLUMNS } = EXECUTION_COLUMNS;

/** Gives how many it stored. It leaves out those whose id or idempotency key is taken. */
const insertExecutions = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.insert_executions(VARIADIC _runs mnemosyne.executions[])
  RETURNS integer LANGUAGE plpgsql AS $$
  DECLARE
    stored integer;
  BEGIN
    -- On Citus, ROW_COUNT would include the rows that met a conflict.
    WITH inserted AS (
      INSERT INTO mnemosyne.executions (
        scope, resumable, has_leftovers, children_pruned, ${columnsOf(GIVEN_COLUMNS)})
      SELECT scope, resumable IS TRUE, has_leftovers IS TRUE, children_pruned IS TRUE,
             ${columnsOf(GIVEN_COLUMNS)}
      FROM unnest(_runs)
      ON CONFLICT DO NOTHING RETURNING id
    )
    SELECT count(*) INTO stored FROM inserted;
    RETURN stored;
  END $$;`;

/** Whether a resumable execution had this key, and was pruned. */
export const isSpent = (scope: string, keyDigest: string) => sql`
  EXISTS (SELECT FROM mnemosyne.spent_keys WHERE (scope, key_digest) = (${scope}, ${keyDigest}))`;

/** Call it before deleting runs. Citus allows no foreign key that would do this. */
const detachChildren = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.detach_children(_scope text, VARIADIC _parent_ids uuid[])
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    UPDATE mnemosyne.executions SET parent_execution_id = NULL
    WHERE ${IN_SCOPE} AND parent_execution_id = ANY (_parent_ids);
  END $$;`;

export const routines = [insertExecutions, detachChildren];
