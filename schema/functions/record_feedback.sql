CREATE OR REPLACE FUNCTION mnemosyne.record_feedback(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _worked boolean, _utility float8, _correctness float8, _reusability float8, _comment text, _expected jsonb, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF _expected IS NOT NULL THEN
    PERFORM mnemosyne.lock_execution(_scope, _execution_id);
    IF _expected <> (
      SELECT jsonb_strip_nulls(jsonb_build_object(
        'worked', human_success, 'utility', utility, 'correctness', correctness,
        'reusability', reusability, 'comment', comment))
      FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id)
    ) THEN
      RAISE EXCEPTION 'the feedback has changed since it was read' USING ERRCODE = 'MN007';
    END IF;
  END IF;
  PERFORM mnemosyne.apply_feedback(
    _scope, _execution_id, _worked, _utility, _correctness, _reusability, _comment);
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
