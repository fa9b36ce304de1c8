CREATE OR REPLACE FUNCTION mnemosyne.promote_in_scope(_version integer, _dimensions integer, _model text, _scope text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN to_json(CASE WHEN mnemosyne.is_large_scope(_scope, _generation)
    THEN mnemosyne.promote_cues(_scope, _generation, 96) ELSE false END);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
