CREATE OR REPLACE FUNCTION mnemosyne.read_standings(_version integer, _dimensions integer, _model text, _scope text, _inherited_keys text[], _graph_digests text[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN mnemosyne.standings_of(_scope, _inherited_keys, _graph_digests);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
