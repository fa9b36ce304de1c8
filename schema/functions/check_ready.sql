CREATE OR REPLACE FUNCTION mnemosyne.check_ready(_version integer, _dimensions integer, _model text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, _model IS NULL);
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
