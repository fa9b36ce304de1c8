CREATE OR REPLACE FUNCTION mnemosyne.list_lineage(_version integer, _dimensions integer, _model text, _scope text, _reasonlet_id uuid, _limit integer, _cursor text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  lineage uuid := mnemosyne.require_reasonlet(_scope, _reasonlet_id);
BEGIN
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(concat(version, '_', id), json_build_array(json_build_array(r.id, r.name, r.intent, r.version, r.graph, r.recent_steps, r.parent_id, r.lineage_id, r.status, r.definition_key, CASE WHEN r.definition_key IS NOT NULL AND r.status = 'active' THEN (
      SELECT instructions FROM mnemosyne.definitions
      WHERE (scope, key) = (_scope, r.definition_key)) END, r.inherited, date_part('epoch', r.created_at) * 1000), (
      SELECT json_build_array(m.runs, m.successes, m.judged_runs, m.judged_successes, date_part('epoch', m.last_executed_at) * 1000, date_part('epoch', m.last_success_at) * 1000) FROM mnemosyne.metrics m
      WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))))
    FROM mnemosyne.reasonlets r
    WHERE (lineage_id, scope) = (lineage, _scope)
      AND version > coalesce(split_part(_cursor, '_', 1)::bigint, -1)
    ORDER BY version LIMIT _limit + 1));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
