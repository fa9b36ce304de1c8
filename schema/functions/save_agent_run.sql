CREATE OR REPLACE FUNCTION mnemosyne.save_agent_run(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _revision text, _run jsonb, _state text, _has_ended boolean, _lessons jsonb, _lease_ms float8, _age_ms float8, _began_at_ms float8) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');
  run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
  gains_subject boolean;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.refuse_if_erased(_scope, run.subject_id, _began_at);
  run.verdict_due_at := clock_timestamp() + _lease_ms * interval '1 millisecond';

  IF _revision IS NULL THEN
    -- In one snapshot, since the insert would wait for a prune and then find the key free.
    IF EXISTS (SELECT FROM mnemosyne.executions WHERE (key_digest, scope) = (run.key_digest, _scope))
       OR
         EXISTS (SELECT FROM mnemosyne.spent_keys WHERE (scope, key_digest) = (_scope, run.key_digest)) THEN
      RETURN 'false';
    END IF;
    run.started_at := clock_timestamp();
    IF mnemosyne.insert_executions(run) = 0 THEN
      RETURN 'false';
    END IF;
    INSERT INTO mnemosyne.positions (scope, execution_id, next_ordinal, updated_at, position)
    VALUES (_scope, _execution_id, 0, run.started_at, _state);
    PERFORM mnemosyne.learn_lessons(run, _lessons);
    RETURN 'true';
  ELSIF NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision) THEN
    RETURN 'false';
  END IF;

  SELECT subject_id IS NULL AND run.subject_id IS NOT NULL INTO gains_subject
  FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id);
  -- The subject changes with all that is encoded for it, so a codec can have a key for each.
  UPDATE mnemosyne.executions
  SET subject_id = run.subject_id, question = run.question,
      request_digest = coalesce(run.request_digest, request_digest),
      (record, holdout, withheld, draw_bucket, errored, tool_calls, tool_errors, tokens, working_ms, advice_given, advice_followed, shown_lessons)
    = (run.record, run.holdout, run.withheld, run.draw_bucket, run.errored, run.tool_calls, run.tool_errors, run.tokens, run.working_ms, run.advice_given, run.advice_followed, run.shown_lessons),
      verdict_due_at = CASE WHEN _has_ended THEN coalesce(run.verdict_due_at, verdict_due_at) END
  WHERE (scope, id) = (_scope, _execution_id);
  UPDATE mnemosyne.positions
  SET position = _state, next_ordinal = 0,
      updated_at = greatest(clock_timestamp(), updated_at + interval '1 microsecond')
  WHERE (scope, execution_id) = (_scope, _execution_id);
  -- A task that release 0.1.0 began has an input log, which the state now replaces.
  DELETE FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, _execution_id);

  PERFORM mnemosyne.learn_lessons(run, _lessons);
  IF gains_subject THEN
    PERFORM mnemosyne.claim_lesson_reports(run);
  END IF;
  RETURN 'true';
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
