import { raise, sql } from '../connection/routine.js';

/*
 * The one lock order. A routine may skip a step, but never goes back:
 *
 *   1. the scope     an advisory lock, shared by writers and held alone by an erase
 *   2. the lineage   an advisory lock, taken to change a status; define and a merge take all at once
 *   3. an execution  its row, which also covers its position, inputs and turns
 *   4. a Reasonlet   FOR KEY SHARE to use it, FOR UPDATE to change its status
 *   5. its metrics   the row also covers the Reasonlet's cues
 *   6. lessons       an advisory lock for each tool that may gain one, then reports, each in order;
 *                    a run skips a lesson or a report that another is updating
 *   7. rules         an advisory lock for the scope
 *
 * Pruning and promotion to the HNSW index stand outside it: they skip whatever is locked.
 */

export const NO_SUCH_REASONLET = 'reasonletId: no such procedure in this scope';
export const NO_SUCH_EXECUTION = 'executionId: no such run in this scope';

const scopeLockKey = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.scope_lock_key(_scope text) RETURNS bigint
  LANGUAGE sql IMMUTABLE RETURN hashtextextended('mnemosyne scope ' || _scope, 0);`;

/**
 * The intent that cues and versions inherit from `r`. One that came from a subject is not copied,
 * since the copy would survive their erase.
 */
export const heritableIntent = (r: string) =>
  sql`CASE WHEN ${r}.subject_id IS NULL OR ${r}.authored THEN ${r}.intent END`;

/** Keeps the Reasonlet and its status as they are until the transaction ends. */
const holdReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.hold_reasonlet(
    _scope text, _id uuid, _field text,
    OUT status mnemosyne.reasonlet_status, OUT lineage_id uuid, OUT intent text,
    OUT definition_key text
  ) LANGUAGE plpgsql AS $$
  BEGIN
    SELECT r.status, r.lineage_id, ${heritableIntent('r')}, r.definition_key
    INTO status, lineage_id, intent, definition_key
    FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, _id) FOR KEY SHARE;
    IF NOT FOUND THEN
      ${raise('NotFound', '%: no such procedure in this scope', '_field')};
    END IF;
  END $$;`;

const lineagesKey = (scope: string) => sql`hashtextextended('mnemosyne lineages ' || ${scope}, 0)`;

/** For a call that cannot tell beforehand which of the scope's lineages it will change. */
const lockAllLineages = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_all_lineages(_scope text) RETURNS void
  LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM pg_advisory_xact_lock(${lineagesKey('_scope')});
  END $$;`;

/** Queues the changes of status in a Reasonlet's lineage, which may each touch several versions. */
const lockLineage = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_lineage(_scope text, _reasonlet_id uuid)
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM pg_advisory_xact_lock_shared(${lineagesKey('_scope')});
    PERFORM pg_advisory_xact_lock(hashtextextended('mnemosyne lineage ' || _scope || lineage_id, 0))
    FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id);
  END $$;`;

/** Locks a Reasonlet to change its status, and gives its row. */
const lockReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_reasonlet(_scope text, _id uuid)
  RETURNS mnemosyne.reasonlets LANGUAGE plpgsql AS $$
  DECLARE
    reasonlet mnemosyne.reasonlets;
  BEGIN
    PERFORM mnemosyne.lock_lineage(_scope, _id);
    SELECT * INTO reasonlet FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id) FOR UPDATE;
    IF NOT FOUND THEN
      ${raise('NotFound', NO_SUCH_REASONLET)};
    END IF;
    RETURN reasonlet;
  END $$;`;

const lockMetrics = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_metrics(_scope text, _reasonlet_id uuid)
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id)
    FOR NO KEY UPDATE;
  END $$;`;

/** Gives the row without its payloads, which may be large. */
const lockExecution = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_execution(_scope text, _id uuid)
  RETURNS mnemosyne.executions LANGUAGE plpgsql AS $$
  DECLARE
    run mnemosyne.executions;
  BEGIN
    SELECT scope, id, reasonlet_id, status, ended_at, run_number, subject_id,
           agent_success, evaluator_success, human_success, has_leftovers, children_pruned
    INTO run.scope, run.id, run.reasonlet_id, run.status, run.ended_at, run.run_number,
         run.subject_id, run.agent_success, run.evaluator_success, run.human_success,
         run.has_leftovers, run.children_pruned
    FROM mnemosyne.executions WHERE (scope, id) = (_scope, _id) FOR NO KEY UPDATE;
    IF NOT FOUND THEN
      ${raise('NotFound', NO_SUCH_EXECUTION)};
    END IF;
    RETURN run;
  END $$;`;

export const routines = [
  scopeLockKey,
  holdReasonlet,
  lockAllLineages,
  lockLineage,
  lockReasonlet,
  lockMetrics,
  lockExecution,
];
