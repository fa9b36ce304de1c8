import type { Evaluation, Outcome, Provenance } from '../../model/execution.js';
import { digestOf } from '../../model/json.js';
import type { RunRecord } from '../../model/run-record.js';
import { raise, sql } from '../connection/routine.js';
import { recordColumns } from '../impact/record-columns.js';
import { outcomeColumns } from '../shared/execution-rows.js';
import { provenanceColumns } from '../shared/reasonlet-rows.js';

export const KEY_TAKEN = 'idempotencyKey: already used for another request';
export const KEY_SPENT = 'idempotencyKey: its run has finished and was pruned';

/** The receipt that the run's idempotency key was given before, or null. */
const earlierReceipt = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.earlier_receipt(_run mnemosyne.executions) RETURNS json
  LANGUAGE plpgsql AS $$
  DECLARE
    earlier mnemosyne.executions;
  BEGIN
    IF _run.key_digest IS NULL THEN
      RETURN NULL;
    END IF;
    SELECT * INTO earlier FROM mnemosyne.executions
    WHERE (key_digest, scope) = (_run.key_digest, _run.scope);
    IF NOT FOUND THEN
      RETURN NULL;
    ELSIF earlier.request_digest <> _run.request_digest THEN
      ${raise('InvalidState', KEY_TAKEN)};
    END IF;
    RETURN mnemosyne.run_receipt(earlier);
  END $$;`;

const asFinishedRun = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.as_finished_run(_run mnemosyne.executions)
  RETURNS mnemosyne.executions LANGUAGE plpgsql AS $$
  BEGIN
    _run.id := gen_random_uuid();
    _run.status := 'completed';
    _run.ended_at := clock_timestamp();
    _run.started_at := _run.ended_at;
    RETURN _run;
  END $$;`;

/** Stores and counts a run that is recorded only after it ended, and learns its cue and lessons. */
const addRun = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.add_run(
    _run mnemosyne.executions, _status mnemosyne.reasonlet_status, _is_first boolean,
    _phrasing jsonb, _generation integer, _embedding vector, _sketch bit, _lessons jsonb
  ) RETURNS json LANGUAGE plpgsql AS $$
  DECLARE
    earlier json;
  BEGIN
    -- A retry has the same Reasonlet, so this lock makes it wait for a concurrent first try.
    IF _run.key_digest IS NOT NULL AND NOT _is_first THEN
      PERFORM mnemosyne.lock_metrics(_run.scope, _run.reasonlet_id);
      earlier := mnemosyne.earlier_receipt(_run);
      IF earlier IS NOT NULL THEN
        RETURN earlier;
      END IF;
    END IF;

    _run := mnemosyne.as_finished_run(_run);
    _run.run_number := mnemosyne.count_run(_run, '-', mnemosyne.verdict_letter(_run));
    IF mnemosyne.insert_executions(_run) = 0 THEN
      ${raise('InvalidState', KEY_TAKEN)};
    END IF;
    IF _embedding IS NOT NULL THEN
      PERFORM mnemosyne.learn_cue(
        _run, _status, _is_first, _phrasing, _generation, _embedding, _sketch);
    END IF;
    PERFORM mnemosyne.learn_lessons(_run, _lessons);
    RETURN mnemosyne.run_receipt(_run);
  END $$;`;

export const routines = [earlierReceipt, asFinishedRun, addRun];

/** Keys are stored hashed, since hosts build them from ticket and user ids. */
export function keyColumns(idempotencyKey: string | undefined, request: unknown[]) {
  if (idempotencyKey === undefined) return undefined;
  return { key_digest: digestOf(idempotencyKey), request_digest: digestOf(request) };
}

interface Run {
  scope: string;
  outcome: Outcome;
  provenance: Provenance;
  evaluation?: Evaluation;
  question?: string;
  idempotencyKey?: string;
  record?: RunRecord;
}

/**
 * `target` is what else makes two requests the same. Whatever a model supplies is left out of
 * that, because a retry may get another embedding, intent or evaluation.
 */
export function runColumns(run: Run, target: unknown[]) {
  return {
    scope: run.scope,
    ...outcomeColumns(run.outcome, run.evaluation),
    ...provenanceColumns(run.provenance),
    ...recordColumns(run.record),
    ...keyColumns(run.idempotencyKey, [...target, run.question, run.outcome, run.provenance]),
  };
}
