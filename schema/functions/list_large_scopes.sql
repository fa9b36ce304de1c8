CREATE OR REPLACE FUNCTION mnemosyne.list_large_scopes(_version integer, _dimensions integer, _model text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  -- Reads all scopes.
  RETURN array_to_json(ARRAY(
    SELECT scope FROM mnemosyne.cue_sketches s WHERE generation = _generation AND hashint8(s.cue_id) & 255 = 0
    GROUP BY scope HAVING count(*) * 256 >= 8192));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
