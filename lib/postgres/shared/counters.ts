import { sql } from '../connection/routine.js';
import { METRICS_FIELDS } from './metrics-rows.js';
import { columnsOf } from './stored-fields.js';

/** `s` or `f`, in capitals when judged, and `-` for an execution that counts as no run. */
export const verdictLetterOf = (run: string) => sql`
  CASE
    WHEN coalesce(${run}.human_success, ${run}.evaluator_success) THEN 'S'
    WHEN NOT coalesce(${run}.human_success, ${run}.evaluator_success) THEN 'F'
    WHEN ${run}.agent_success THEN 's'
    WHEN NOT ${run}.agent_success THEN 'f'
    ELSE '-'
  END`;

const verdictLetter = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.verdict_letter(_run mnemosyne.executions) RETURNS text
  LANGUAGE sql IMMUTABLE RETURN
    ${verdictLetterOf('(_run)')};`;

/** Gives nulls if no such run is stored. */
const latestRun = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.latest_run(
    _scope text, _reasonlet_id uuid, _successful boolean,
    OUT ended_at timestamptz, OUT subject_id text
  ) LANGUAGE plpgsql STABLE AS $$
  BEGIN
    SELECT e.ended_at, e.subject_id INTO ended_at, subject_id FROM mnemosyne.executions e
    WHERE (e.reasonlet_id, e.scope) = (_reasonlet_id, _scope)
      AND e.effective_success IN (true, _successful)
    ORDER BY e.ended_at DESC LIMIT 1;
  END $$;`;

/**
 * Sets the latest times back to the latest runs still stored. Where those were pruned only the
 * day remains, so that no exact time of a removed run is left.
 */
const rewindTimes = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.rewind_times(
    _scope text, _reasonlet_id uuid, _last_run boolean, _last_success boolean
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    latest record;
  BEGIN
    IF _last_run THEN
      latest := mnemosyne.latest_run(_scope, _reasonlet_id, false);
      UPDATE mnemosyne.metrics
      SET last_executed_at = CASE WHEN runs > 0
            THEN coalesce(latest.ended_at, date_trunc('day', last_executed_at, 'UTC')) END,
          last_run_subject = CASE WHEN runs > 0 THEN latest.subject_id END
      WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id);
    END IF;
    IF _last_success THEN
      latest := mnemosyne.latest_run(_scope, _reasonlet_id, true);
      UPDATE mnemosyne.metrics
      SET last_success_at = CASE WHEN successes > 0
            THEN coalesce(latest.ended_at, date_trunc('day', last_success_at, 'UTC')) END,
          last_success_subject = CASE WHEN successes > 0 THEN latest.subject_id END
      WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id);
    END IF;
  END $$;`;

/** The metrics of a Reasonlet that has not run. */
const noRuns = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.no_runs(_reasonlet_id uuid) RETURNS mnemosyne.metrics
  LANGUAGE plpgsql IMMUTABLE AS $$
  DECLARE
    m mnemosyne.metrics;
  BEGIN
    m.reasonlet_id := _reasonlet_id;
    m.runs := 0;
    m.successes := 0;
    m.judged_runs := 0;
    m.judged_successes := 0;
    m.last_run_number := 0;
    m.recent_verdicts := '';
    m.recent_run_numbers := '{}';
    m.has_surplus_runs := false;
    m.run_by_several := false;
    RETURN m;
  END $$;`;

/** 1 if the verdict comes to be one of `letters`, -1 if it stops being one, and else 0. */
const change = (letters: string) =>
  sql`((_is IN (${letters}))::integer - (_was IN (${letters}))::integer)`;

/**
 * The one definition of how runs change the counters: `_times` runs go from the verdict letter `_was`
 * to `_is`. A new run goes to `_place` among the recent ones.
 */
const withRun = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.with_run(
    _m mnemosyne.metrics, _run mnemosyne.executions, _was text, _is text,
    _times bigint DEFAULT 1, _place integer DEFAULT 1
  ) RETURNS mnemosyne.metrics LANGUAGE plpgsql IMMUTABLE AS $$
  DECLARE
    added_runs integer := -${change(`'-'`)};
    added_successes integer := ${change(`'s', 'S'`)};
  BEGIN
    IF added_runs > 0 THEN
      _m := mnemosyne.with_recent_run(_m, _run.subject_id, _is, _place);
    ELSIF _run.run_number = ANY (_m.recent_run_numbers) THEN
      _m.recent_verdicts := overlay(
        _m.recent_verdicts PLACING _is FROM array_position(_m.recent_run_numbers, _run.run_number));
    END IF;
    IF added_runs > 0 AND _run.ended_at >= coalesce(_m.last_executed_at, '-infinity') THEN
      _m.last_executed_at := _run.ended_at;
      _m.last_run_subject := _run.subject_id;
    END IF;
    IF added_successes > 0 AND _run.ended_at >= coalesce(_m.last_success_at, '-infinity') THEN
      _m.last_success_at := _run.ended_at;
      _m.last_success_subject := _run.subject_id;
    END IF;

    _m.runs := _m.runs + _times * added_runs;
    _m.successes := _m.successes + _times * added_successes;
    _m.judged_runs := _m.judged_runs + _times * ${change(`'S', 'F'`)};
    _m.judged_successes := _m.judged_successes + _times * ${change(`'S'`)};
    RETURN _m;
  END $$;`;

/** Stores what `with_run` gives. A changed run's row must be written first. Gives the latest run's number. */
const countRun = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.count_run(
    _run mnemosyne.executions, _was text, _is text, _times bigint DEFAULT 1
  ) RETURNS bigint LANGUAGE plpgsql AS $$
  DECLARE
    is_new boolean := _was = '-' AND _is <> '-';
    place integer := 1;
    before mnemosyne.metrics;
    after mnemosyne.metrics;
  BEGIN
    SELECT * INTO before FROM mnemosyne.metrics
    WHERE (scope, reasonlet_id) = (_run.scope, _run.reasonlet_id) FOR NO KEY UPDATE;
    -- Only a run from a log or an export has ended before the statement that counts it.
    IF is_new AND _run.ended_at < statement_timestamp() AND _run.ended_at < before.last_executed_at THEN
      place := mnemosyne.place_among_recent(_run, before.recent_run_numbers);
    END IF;
    after := mnemosyne.with_run(before, _run, _was, _is, _times, place);
    IF is_new AND after.run_by_several AND _run.subject_id IS NOT NULL THEN
      after := mnemosyne.without_surplus_runs(after, _run.subject_id);
    END IF;
    UPDATE mnemosyne.metrics
    SET (${columnsOf(METRICS_FIELDS)}) = (${columnsOf(METRICS_FIELDS, 'after')})
    WHERE (scope, reasonlet_id) = (_run.scope, _run.reasonlet_id);

    IF before.runs > 0 AND (before.successes = 0) <> (after.successes = 0) THEN
      PERFORM mnemosyne.sync_dormant_cues(_run.scope, _run.reasonlet_id);
    END IF;
    IF after.runs < before.runs OR after.successes < before.successes THEN
      PERFORM mnemosyne.rewind_times(
        _run.scope, _run.reasonlet_id,
        after.runs < before.runs AND after.last_executed_at = _run.ended_at,
        after.successes < before.successes AND after.last_success_at = _run.ended_at);
    END IF;
    RETURN after.last_run_number;
  END $$;`;

export const routines = [verdictLetter, latestRun, rewindTimes, noRuns, withRun, countRun];
