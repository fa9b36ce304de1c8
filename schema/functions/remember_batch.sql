CREATE OR REPLACE FUNCTION mnemosyne.remember_batch(_version integer, _dimensions integer, _model text, _scope text, _captures jsonb, _embeddings vector[], _sketches bit[], _age_ms float8, _began_at_ms float8) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, true);
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');
  receipts json[];
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  receipts := mnemosyne.remember_first_runs(
    _scope, _captures, _generation, _embeddings, _sketches, _began_at);
  RETURN array_to_json(ARRAY(
    SELECT coalesce(receipts[i], mnemosyne.remember_capture(
      _captures -> (i - 1), _generation, _embeddings[i], _sketches[i], _began_at))
    FROM generate_series(1, jsonb_array_length(_captures)) i));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
SET lock_timeout = '100ms';
