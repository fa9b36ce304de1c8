CREATE OR REPLACE FUNCTION mnemosyne.close_export(_version integer, _dimensions integer, _model text, _cursor text, _scope text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  records refcursor := _cursor;
BEGIN
  CLOSE records;
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
