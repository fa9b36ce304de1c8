CREATE OR REPLACE FUNCTION mnemosyne.lease_agent_run(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _turn_id text, _lease_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  until timestamptz := clock_timestamp() + _lease_ms * interval '1 millisecond';
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF _turn_id IS NULL THEN
    UPDATE mnemosyne.open_runs SET due_at = until
    WHERE (scope, execution_id) = (_scope, _execution_id) AND due_at IS NOT NULL;
  ELSE
    UPDATE mnemosyne.turns SET runs_until = until
    WHERE (scope, execution_id, id) = (_scope, _execution_id, _turn_id) AND runs_until IS NOT NULL;
  END IF;
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
