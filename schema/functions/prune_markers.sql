CREATE OR REPLACE FUNCTION mnemosyne.prune_markers(_version integer, _dimensions integer, _model text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  PERFORM mnemosyne.drop_old_markers();
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
