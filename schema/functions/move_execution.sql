CREATE OR REPLACE FUNCTION mnemosyne.move_execution(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _reasonlet_id uuid, _position text, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  run mnemosyne.executions;
  moved timestamptz;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  run := mnemosyne.lock_execution(_scope, _execution_id);
  IF run.status <> 'active' THEN
    RAISE EXCEPTION 'the run is %, and cannot be moved', run.status USING ERRCODE = 'MN003';
  ELSIF mnemosyne.hold_unretired(_scope COLLATE "C", _reasonlet_id) IS DISTINCT FROM (
    SELECT lineage_id FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, run.reasonlet_id)
  ) THEN
    RAISE EXCEPTION 'reasonletId: is not in the lineage of the run''s procedure' USING ERRCODE = 'MN003';
  ELSIF run.reasonlet_id = _reasonlet_id THEN
    RETURN json_build_array(false, run.status);
  END IF;

  UPDATE mnemosyne.executions SET reasonlet_id = _reasonlet_id
  WHERE (scope, id) = (_scope, _execution_id);
  moved := clock_timestamp();
  UPDATE mnemosyne.positions
  SET position = coalesce(_position, position), updated_at = moved
  WHERE (scope, execution_id) = (_scope, _execution_id);
  RETURN json_build_array(true, run.status);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
