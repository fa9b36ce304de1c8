import { raise, sql } from '../connection/routine.js';

/** Replaces a run that the scope holds, with all its turns, if the file has it in a later state. */
const importOpenRun = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_open_run(_scope text, _item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    run mnemosyne.open_runs := jsonb_populate_record(NULL::mnemosyne.open_runs, _item);
  BEGIN
    PERFORM mnemosyne.require_open_execution(_scope, _item);
    DELETE FROM mnemosyne.open_runs
    WHERE (scope, execution_id) = (_scope, run.execution_id) AND saved_at < run.saved_at;
    INSERT INTO mnemosyne.open_runs (scope, execution_id, saved_at, due_at, ending)
    VALUES (_scope, run.execution_id, run.saved_at, run.due_at, run.ending) ON CONFLICT DO NOTHING;
    RETURN FOUND;
  END $$;`;

/** Adds a turn to its run, unless the scope has kept a later state of that. */
const importTurn = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_turn(_scope text, _item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    turn mnemosyne.turns := jsonb_populate_record(NULL::mnemosyne.turns, _item);
  BEGIN
    PERFORM mnemosyne.require_open_execution(_scope, _item);
    IF EXISTS (
      SELECT FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, turn.execution_id)
        AND saved_at <> (_item ->> 'saved_at')::timestamptz
    ) THEN
      RETURN false;
    END IF;
    INSERT INTO mnemosyne.turns (scope, execution_id, id, ordinal, runs_until, content)
    VALUES (_scope, turn.execution_id, turn.id, turn.ordinal, turn.runs_until, turn.content)
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
  END $$;`;

const requireOpenExecution = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.require_open_execution(_scope text, _item jsonb) RETURNS void
  LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM FROM mnemosyne.executions
    WHERE (scope, id) = (_scope, (_item ->> 'execution_id')::uuid) AND status = 'active'
      AND subject_id IS NOT DISTINCT FROM _item ->> 'subject_id';
    IF NOT FOUND THEN
      ${raise('Validation', 'line %: must follow an active execution of its subject', `_item -> 'line'`)};
    END IF;
  END $$;`;

export const routines = [requireOpenExecution, importOpenRun, importTurn];
