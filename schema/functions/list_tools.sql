CREATE OR REPLACE FUNCTION mnemosyne.list_tools(_version integer, _dimensions integer, _model text, _scope text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(tool, (SELECT graph FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, used.id)))
    FROM (
      SELECT DISTINCT ON (tool) tool, r.id FROM mnemosyne.reasonlets r
      JOIN mnemosyne.metrics m ON (m.scope, m.reasonlet_id) = (_scope, r.id), unnest(r.tools) tool
      WHERE r.scope = _scope AND (m.runs > 0 OR NOT r.authored)
      ORDER BY tool, r.authored, m.runs DESC, r.created_at DESC LIMIT 2000
    ) used));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_custom_plan
SET enable_seqscan = off
SET enable_bitmapscan = on
SET jit = off
SET work_mem = '16MB';
