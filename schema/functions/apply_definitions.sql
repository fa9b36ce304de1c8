CREATE OR REPLACE FUNCTION mnemosyne.apply_definitions(_version integer, _dimensions integer, _model text, _scope text, _definitions jsonb, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  item record;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  FOR item IN SELECT * FROM jsonb_to_recordset(_definitions) AS given (key text, applied text) LOOP
    IF item.applied IS NULL THEN
      PERFORM mnemosyne.withdraw_definition(_scope, item.key);
    ELSE
      UPDATE mnemosyne.definitions SET applied = item.applied WHERE (scope, key) = (_scope, item.key);
    END IF;
  END LOOP;
  RETURN (SELECT json_object_agg(key, reasonlet_id) FROM mnemosyne.definitions WHERE scope = _scope);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
