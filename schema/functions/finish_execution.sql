CREATE OR REPLACE FUNCTION mnemosyne.finish_execution(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _ending jsonb, _reasonlet jsonb, _steps jsonb, _phrasing jsonb, _embedding vector, _sketch bit, _lessons jsonb, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, _embedding IS NOT NULL);
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  RETURN
    mnemosyne.end_execution(_scope, _execution_id, _ending, _reasonlet, _steps,
      _phrasing, _generation, _embedding, _sketch, _lessons);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
