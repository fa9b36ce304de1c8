CREATE OR REPLACE FUNCTION mnemosyne.empty_scope(_version integer, _dimensions integer, _model text, _scope text, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  reasonlets bigint;
  executions bigint;
BEGIN
  PERFORM pg_advisory_xact_lock(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.require_read_committed();
  -- Row-level security would let the deletes find nothing, but it refuses this trial insert.
  PERFORM mnemosyne.fail_on_hidden_marker(_scope, '');
  DELETE FROM mnemosyne.executions WHERE scope = _scope;
  GET DIAGNOSTICS executions = ROW_COUNT;
  DELETE FROM mnemosyne.reasonlets WHERE scope = _scope;
  GET DIAGNOSTICS reasonlets = ROW_COUNT;
  DELETE FROM mnemosyne.spent_keys WHERE scope = _scope;
  DELETE FROM mnemosyne.lessons WHERE scope = _scope;
  DELETE FROM mnemosyne.lesson_reports WHERE scope = _scope;
  DELETE FROM mnemosyne.rules WHERE scope = _scope;
  DELETE FROM mnemosyne.hash_keys WHERE scope = _scope;
  DELETE FROM mnemosyne.erased_subjects WHERE scope = _scope;
  RETURN json_build_array(json_build_array(reasonlets, executions), clock_timestamp());
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
