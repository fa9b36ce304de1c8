import { raise, sql } from '../connection/routine.js';
import { EXECUTION_COLUMNS } from '../shared/execution-rows.js';
import { columnsOf } from '../shared/stored-fields.js';
import { IMPORTING_ORIGIN } from './run-origins.js';

const { id: _key, ...CHANGING_FIELDS } = EXECUTION_COLUMNS;

/**
 * Gives 'added'; 'updated' if the scope held the execution before it ended; 'open' if it is
 * unfinished on both sides; or 'held'. A run is counted here if its Reasonlet was held, and
 * otherwise came in that one's counters.
 */
const importExecution = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_execution(_scope text, _item jsonb, _merging boolean)
  RETURNS text LANGUAGE plpgsql AS $$
  DECLARE
    run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _item);
    held mnemosyne.executions;
  BEGIN
    SELECT * INTO held FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.id)
    FOR NO KEY UPDATE;

    IF held.status = 'active' AND run.status = 'active' THEN
      -- An agent's task may have gained its subject on either side. That side is the later one.
      IF held.subject_id IS NULL AND run.subject_id IS NOT NULL THEN
        PERFORM mnemosyne.delete_leftovers(_scope, run.id);
        UPDATE mnemosyne.executions SET subject_id = run.subject_id, question = run.question
        WHERE (scope, id) = (_scope, run.id);
      ELSIF held.subject_id IS DISTINCT FROM run.subject_id THEN
        RETURN 'held';
      END IF;
      RETURN 'open';
    ELSIF FOUND AND (held.status IN ('completed', 'cancelled') OR run.status = 'active'
                     OR run.ended_at <= held.ended_at) THEN
      PERFORM mnemosyne.merge_feedback(held, run);
      RETURN 'held';
    END IF;

    -- The parent may have been pruned here.
    IF _merging AND run.parent_execution_id IS NOT NULL THEN
      run.parent_execution_id := (
        SELECT id FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.parent_execution_id));
    END IF;

    IF _item ? 'held' THEN
      run.run_number := NULL;
      IF mnemosyne.verdict_letter(run) <> '-'
         AND (run.ended_at <= (_item ->> 'pruned_until')::timestamptz) IS NOT TRUE THEN
        run.run_number := mnemosyne.count_run(run, '-', mnemosyne.verdict_letter(run));
        UPDATE mnemosyne.metrics
        SET runs_by_origin = coalesce(runs_by_origin, '{}') || jsonb_build_object(
          '${IMPORTING_ORIGIN}', coalesce((runs_by_origin -> '${IMPORTING_ORIGIN}')::bigint, 0) + 1)
        WHERE (scope, reasonlet_id) = (_scope, run.reasonlet_id);
      END IF;
    END IF;

    IF held.id IS NULL THEN
      IF mnemosyne.insert_executions(run) = 0 THEN
        RAISE unique_violation;
      END IF;
      RETURN 'added';
    END IF;

    UPDATE mnemosyne.executions
    SET (${columnsOf(CHANGING_FIELDS)}) = (${columnsOf(CHANGING_FIELDS, 'run')})
    WHERE (scope, id) = (_scope, run.id);
    PERFORM mnemosyne.count_run(held, mnemosyne.verdict_letter(held), '-');
    DELETE FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, run.id);
    IF NOT run.has_leftovers OR held.subject_id IS DISTINCT FROM run.subject_id THEN
      PERFORM mnemosyne.delete_leftovers(_scope, run.id);
    END IF;
    RETURN 'updated';
  END $$;`;

const deleteLeftovers = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.delete_leftovers(_scope text, _id uuid) RETURNS void
  LANGUAGE plpgsql AS $$
  BEGIN
    DELETE FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, _id);
    DELETE FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, _id);
    DELETE FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, _id);
  END $$;`;

/** Adds the feedback that a held run lacks. What people said of it here stays. */
const mergeFeedback = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.merge_feedback(
    _held mnemosyne.executions, _run mnemosyne.executions
  ) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    IF _held.ended_at = _run.ended_at
       AND (_held.human_success, _held.utility, _held.correctness, _held.reusability, _held.comment)
       IS DISTINCT FROM
           (_run.human_success, _run.utility, _run.correctness, _run.reusability, _run.comment)
       AND mnemosyne.verdict_letter(_held) <> '-' THEN
      PERFORM mnemosyne.apply_feedback(
        _held.scope, _held.id, coalesce(_held.human_success, _run.human_success),
        coalesce(_held.utility, _run.utility), coalesce(_held.correctness, _run.correctness),
        coalesce(_held.reusability, _run.reusability), coalesce(_held.comment, _run.comment));
    END IF;
  END $$;`;

/** The execution that an input or a position belongs to, and how long its log is so far. */
const findLog = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.find_import_log(
    _scope text, _item jsonb, OUT status mnemosyne.execution_status, OUT length integer
  ) LANGUAGE plpgsql AS $$
  BEGIN
    SELECT e.status, coalesce((
      SELECT ordinal + 1 FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id)
      ORDER BY ordinal DESC LIMIT 1), 0)
    INTO status, length FROM mnemosyne.executions e
    WHERE (scope, id) = (_scope, (_item ->> 'execution_id')::uuid) AND has_leftovers IS TRUE
      AND subject_id IS NOT DISTINCT FROM _item ->> 'subject_id'
      AND (_item ? 'held' OR (
        SELECT true FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)) IS NULL);
    IF NOT FOUND THEN
      ${raise(
        'Validation',
        "line %: must follow an execution of its subject with hasLeftovers, and not that one's position",
        `_item -> 'line'`,
      )};
    END IF;
  END $$;`;

const importInput = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_input(_scope text, _item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    entry mnemosyne.inputs := jsonb_populate_record(NULL::mnemosyne.inputs, _item);
    log record := mnemosyne.find_import_log(_scope, _item);
  BEGIN
    IF _item ? 'held' AND entry.ordinal < log.length THEN
      PERFORM FROM mnemosyne.inputs
      WHERE (scope, execution_id, ordinal, created_at)
          = (_scope, entry.execution_id, entry.ordinal, entry.created_at);
      IF NOT FOUND THEN
        ${raise('InvalidState', 'line %: the run went on differently here', `_item -> 'line'`)};
      END IF;
      RETURN false;
    ELSIF entry.ordinal <> log.length THEN
      ${raise(
        'Validation',
        'line %: ordinal: leaves a gap in the input log, or repeats an entry',
        `_item -> 'line'`,
      )};
    END IF;

    INSERT INTO mnemosyne.inputs (scope, execution_id, ordinal, created_at, input)
    VALUES (_scope, entry.execution_id, entry.ordinal, entry.created_at, entry.input);
    RETURN true;
  END $$;`;

const importPosition = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_position(_scope text, _item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    entry mnemosyne.positions := jsonb_populate_record(NULL::mnemosyne.positions, _item);
    log record := mnemosyne.find_import_log(_scope, _item);
  BEGIN
    IF _item ? 'held' AND entry.next_ordinal < log.length THEN
      RETURN false;
    -- An operator may have deleted the whole log of a finished execution.
    ELSIF entry.next_ordinal <> log.length AND (log.length > 0 OR log.status = 'active') THEN
      ${raise('Validation', 'line %: nextOrdinal: is not the length of the input log', `_item -> 'line'`)};
    END IF;

    INSERT INTO mnemosyne.positions AS p (scope, execution_id, next_ordinal, updated_at, position)
    VALUES (_scope, entry.execution_id, entry.next_ordinal, entry.updated_at, entry.position)
    ON CONFLICT (scope, execution_id) DO UPDATE
    SET (next_ordinal, updated_at, position) = (entry.next_ordinal, entry.updated_at, entry.position)
    WHERE (p.next_ordinal, p.updated_at) < (entry.next_ordinal, entry.updated_at);
    RETURN FOUND;
  END $$;`;

/**
 * Skips a key whose run the scope still holds: a prune inserts that key, and would block on ours.
 */
const importSpentKey = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_spent_key(_scope text, _digest text) RETURNS boolean
  LANGUAGE plpgsql AS $$
  BEGIN
    IF EXISTS (
      SELECT FROM mnemosyne.executions WHERE (key_digest, scope) = (_digest, _scope) AND resumable
    ) THEN
      RETURN false;
    END IF;
    INSERT INTO mnemosyne.spent_keys (scope, key_digest) VALUES (_scope, _digest)
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
  END $$;`;

export const routines = [
  importSpentKey,
  importExecution,
  deleteLeftovers,
  mergeFeedback,
  findLog,
  importInput,
  importPosition,
];
