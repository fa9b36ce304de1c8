CREATE OR REPLACE FUNCTION mnemosyne.unlearn_task(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _since timestamptz, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  run mnemosyne.executions;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  run := mnemosyne.lock_execution(_scope, _execution_id);
  IF run.reasonlet_id IS NOT NULL AND run.ended_at >= _since THEN
    UPDATE mnemosyne.executions SET reasonlet_id = NULL, run_number = NULL
    WHERE (scope, id) = (_scope, _execution_id);
    PERFORM mnemosyne.count_run(run, mnemosyne.verdict_letter(run), '-');
    PERFORM mnemosyne.revise_cue(run, false);
    DELETE FROM mnemosyne.run_facts WHERE (scope, execution_id) = (_scope, _execution_id);
  END IF;
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
