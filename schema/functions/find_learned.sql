CREATE OR REPLACE FUNCTION mnemosyne.find_learned(_version integer, _dimensions integer, _model text, _scope text, _name text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(json_build_array(r.id, r.name, r.intent, r.version, r.graph, r.recent_steps, r.parent_id, r.lineage_id, r.status, r.definition_key, CASE WHEN r.definition_key IS NOT NULL AND r.status = 'active' THEN (
      SELECT instructions FROM mnemosyne.definitions
      WHERE (scope, key) = (_scope, r.definition_key)) END, r.inherited, date_part('epoch', r.created_at) * 1000), (
      SELECT json_build_array(m.runs, m.successes, m.judged_runs, m.judged_successes, date_part('epoch', m.last_executed_at) * 1000, date_part('epoch', m.last_success_at) * 1000) FROM mnemosyne.metrics m
      WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))) FROM mnemosyne.reasonlets r
    WHERE (r.name, r.scope) = (_name COLLATE "default", _scope) AND r.impersonal AND NOT r.authored
    ORDER BY r.status, (
      SELECT runs FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, r.id)) DESC
    LIMIT 32));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
