CREATE OR REPLACE FUNCTION mnemosyne.find_inherited_copy(_version integer, _dimensions integer, _model text, _scope text, _key text, _graph_digest text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN (SELECT to_json(id) FROM mnemosyne.reasonlets
          WHERE (graph_digest, scope, definition_key) = (_graph_digest, _scope, _key));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
