CREATE OR REPLACE FUNCTION mnemosyne.hash_key(_version integer, _dimensions integer, _model text, _scope text, _new_key text, _age_ms float8, _began_at_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF _new_key IS NOT NULL THEN
    PERFORM mnemosyne.refuse_if_erased(_scope, NULL, _began_at);
    INSERT INTO mnemosyne.hash_keys (scope, key) VALUES (_scope, _new_key) ON CONFLICT DO NOTHING;
  END IF;
  RETURN json_build_array((SELECT key FROM mnemosyne.hash_keys WHERE scope = _scope), ARRAY(
    SELECT digest FROM mnemosyne.lessons WHERE scope = _scope AND encoded_digest IS NULL));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
