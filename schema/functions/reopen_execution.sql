CREATE OR REPLACE FUNCTION mnemosyne.reopen_execution(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  run mnemosyne.executions;
  reopened timestamptz;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  run := mnemosyne.lock_execution(_scope, _execution_id);
  IF run.status = 'active' THEN
    RETURN json_build_array(false, run.status);
  ELSIF run.status <> 'failed' THEN
    RAISE EXCEPTION 'only a failed run can be reopened; this one is %', run.status USING ERRCODE = 'MN003';
  ELSIF run.children_pruned THEN
    RAISE EXCEPTION 'the run cannot be reopened: its children were pruned' USING ERRCODE = 'MN003';
  END IF;

  reopened := clock_timestamp();
  -- The rows themselves are asked, since an operator may have deleted them by hand.
  UPDATE mnemosyne.positions SET updated_at = reopened
  WHERE (scope, execution_id) = (_scope, _execution_id) AND (next_ordinal = 0 OR EXISTS (
    SELECT FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, _execution_id)));
  IF NOT FOUND THEN
    RAISE EXCEPTION 'the run cannot be reopened: its leftovers were pruned' USING ERRCODE = 'MN003';
  END IF;

  PERFORM mnemosyne.hold_unretired(_scope, run.reasonlet_id);
  UPDATE mnemosyne.executions
  SET status = 'active', run_number = NULL, agent_success = NULL, human_success = NULL
  WHERE (scope, id) = (_scope, _execution_id);
  PERFORM mnemosyne.count_run(run, mnemosyne.verdict_letter(run), '-');
  RETURN json_build_array(true, 'active');
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
