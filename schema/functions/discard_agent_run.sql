CREATE OR REPLACE FUNCTION mnemosyne.discard_agent_run(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _revision text, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision) THEN
    RETURN 'false';
  END IF;
  PERFORM mnemosyne.detach_children(_scope, _execution_id);
  DELETE FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id);
  RETURN 'true';
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
