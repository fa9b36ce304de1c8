CREATE OR REPLACE FUNCTION mnemosyne.remember(_version integer, _dimensions integer, _model text, _scope text, _capture jsonb, _embedding vector, _sketch bit, _age_ms float8, _began_at_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, true);
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  RETURN mnemosyne.remember_capture(_capture, _generation, _embedding, _sketch, _began_at);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
