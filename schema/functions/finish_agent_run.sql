CREATE OR REPLACE FUNCTION mnemosyne.finish_agent_run(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _ending jsonb, _reasonlet jsonb, _steps jsonb, _phrasing jsonb, _embedding vector, _sketch bit, _lessons jsonb, _revision text, _run jsonb, _facts jsonb, _trusted boolean, _age_ms float8, _began_at_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, _embedding IS NOT NULL);
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');
  ended json;
  run_ended_at timestamptz;
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF _run IS NULL THEN
    PERFORM mnemosyne.require_execution(_scope, _execution_id);
  ELSE
    PERFORM mnemosyne.refuse_if_erased(_scope, _run ->> 'subject_id', _began_at);
    IF NOT mnemosyne.start_agent_run(_scope, _run) AND _run ? 'key_digest' THEN
      SELECT id INTO _execution_id FROM mnemosyne.executions
      WHERE (key_digest, scope) = (_run ->> 'key_digest', _scope);
    END IF;
  END IF;
  IF NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision) THEN
    RETURN NULL;
  END IF;
  ended :=
    mnemosyne.end_execution(_scope, _execution_id, _ending, _reasonlet, _steps,
      _phrasing, _generation, _embedding, _sketch, _lessons);
  IF _facts IS NOT NULL THEN
    SELECT e.ended_at INTO run_ended_at FROM mnemosyne.executions e
    WHERE (scope, id) = (_scope, _execution_id);
    INSERT INTO mnemosyne.run_facts (scope, execution_id, ended_at, trusted, facts)
    VALUES (_scope, _execution_id, run_ended_at, _trusted, _facts);
  END IF;
  RETURN json_build_array(_execution_id, ended);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
