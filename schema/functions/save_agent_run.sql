CREATE OR REPLACE FUNCTION mnemosyne.save_agent_run(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _revision text, _run jsonb, _ending text, _due_in_ms float8, _turn_ids text[], _changed_turns jsonb, _lessons jsonb, _age_ms float8, _began_at_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');
  run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
  saved timestamptz := clock_timestamp();
  due timestamptz := clock_timestamp() + _due_in_ms * interval '1 millisecond';
  gains_subject boolean := false;
  stored mnemosyne.open_runs;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.refuse_if_erased(_scope, run.subject_id, _began_at);
  IF _revision IS NULL THEN
    IF NOT mnemosyne.start_agent_run(_scope, _run) THEN
      RETURN NULL;
    END IF;
  ELSIF NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision) THEN
    RETURN NULL;
  ELSE
    SELECT subject_id IS NULL AND run.subject_id IS NOT NULL INTO gains_subject
    FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id);
    -- The subject changes with all that is encoded for it, so a codec can have a key for each.
    UPDATE mnemosyne.executions
    SET subject_id = run.subject_id, question = run.question,
        (record, holdout, withheld, draw_bucket, errored, tool_calls, tool_errors, model_calls, prefetched_calls, held_calls, tokens, working_ms, advice_given, advice_followed, shown_lessons)
      = (run.record, run.holdout, run.withheld, run.draw_bucket, run.errored, run.tool_calls, run.tool_errors, run.model_calls, run.prefetched_calls, run.held_calls, run.tokens, run.working_ms, run.advice_given, run.advice_followed, run.shown_lessons)
    WHERE (scope, id) = (_scope, _execution_id);
    IF _revision = '' THEN
      -- Its turns replace the input log that release 0.1.0 kept.
      PERFORM mnemosyne.delete_leftovers(_scope, _execution_id);
    END IF;
  END IF;

  INSERT INTO mnemosyne.open_runs AS o (scope, execution_id, saved_at, due_at, ending)
  VALUES (_scope, _execution_id, saved, due, _ending)
  ON CONFLICT (scope, execution_id) DO UPDATE SET
    saved_at = greatest(saved, (o.saved_at AT TIME ZONE 'UTC' + interval '1 microsecond') AT TIME ZONE 'UTC'),
    due_at = coalesce(due, CASE WHEN _ending IS NOT NULL THEN o.due_at END),
    ending = _ending
  RETURNING o.saved_at INTO stored.saved_at;

  DELETE FROM mnemosyne.turns
  WHERE (scope, execution_id) = (_scope, _execution_id) AND id <> ALL (_turn_ids);
  INSERT INTO mnemosyne.turns AS t (scope, execution_id, id, ordinal, runs_until, content)
  SELECT _scope, _execution_id, id, ordinal, runs_until, content
  FROM jsonb_to_recordset(_changed_turns)
    AS changed (id text, ordinal integer, runs_until timestamptz, content text)
  ON CONFLICT (scope, execution_id, id) DO UPDATE SET
    ordinal = excluded.ordinal, content = excluded.content,
    -- A running turn may have renewed its lease since the writer read it.
    runs_until = CASE WHEN excluded.runs_until IS NOT NULL
                      THEN greatest(excluded.runs_until, t.runs_until) END;

  PERFORM mnemosyne.learn_lessons(run, _lessons);
  IF gains_subject THEN
    PERFORM mnemosyne.claim_lesson_reports(run);
  END IF;
  RETURN to_json(extract(epoch FROM stored.saved_at)::text);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
