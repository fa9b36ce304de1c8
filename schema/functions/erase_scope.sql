CREATE OR REPLACE FUNCTION mnemosyne.erase_scope(_version integer, _dimensions integer, _model text, _scope text, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  emptied json;
BEGIN
  SELECT * INTO emptied FROM mnemosyne.empty_scope(_version, _dimensions, _model, _scope, _lock_timeout);
  PERFORM mnemosyne.mark_scope_erased(_scope, (emptied ->> 1)::timestamptz);
  RETURN emptied -> 0;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
