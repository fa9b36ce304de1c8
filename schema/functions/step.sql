CREATE OR REPLACE FUNCTION mnemosyne.step(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _ordinal integer, _input text, _position text, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  run mnemosyne.executions;
  stepped_at timestamptz;
  expected integer;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  run := mnemosyne.lock_execution(_scope, _execution_id);
  IF run.status <> 'active' THEN
    RETURN json_build_array(json_build_array(false, run.status), NULL);
  END IF;

  stepped_at := clock_timestamp();
  UPDATE mnemosyne.positions
  SET next_ordinal = next_ordinal + 1, position = _position, updated_at = stepped_at
  WHERE (scope, execution_id, next_ordinal) = (_scope, _execution_id, _ordinal);
  IF FOUND THEN
    INSERT INTO mnemosyne.inputs (scope, execution_id, ordinal, created_at, input)
    VALUES (_scope, _execution_id, _ordinal, stepped_at, _input);
    RETURN json_build_array(json_build_array(true, run.status), NULL);
  END IF;

  SELECT next_ordinal INTO expected FROM mnemosyne.positions
  WHERE (scope, execution_id) = (_scope, _execution_id);
  IF NOT FOUND THEN
    RAISE EXCEPTION 'position missing: it was pruned, or never kept' USING ERRCODE = 'MN002';
  ELSIF _ordinal > expected THEN
    RAISE EXCEPTION 'ordinal: % would leave a gap; the next is %', _ordinal, expected USING ERRCODE = 'MN003';
  END IF;
  RETURN json_build_array(json_build_array(false, run.status), coalesce((
    SELECT input FROM mnemosyne.inputs
    WHERE (scope, execution_id, ordinal) = (_scope, _execution_id, _ordinal)), 'null'));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
