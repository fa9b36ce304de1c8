CREATE OR REPLACE FUNCTION mnemosyne.record_execution(_version integer, _dimensions integer, _model text, _scope text, _run jsonb, _phrasing jsonb, _embedding vector, _sketch bit, _lessons jsonb, _age_ms float8, _began_at_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, true);
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');
  run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
  reasonlet record;
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.refuse_if_erased(_scope, run.subject_id, _began_at, run.key_digest);
  reasonlet := mnemosyne.hold_reasonlet(_scope, run.reasonlet_id, 'reasonletId');
  RETURN mnemosyne.add_run(
    run, reasonlet.status, false, jsonb_build_object('intent', reasonlet.intent) || _phrasing,
    _generation, _embedding, _sketch, _lessons);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
