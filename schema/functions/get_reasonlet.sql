CREATE OR REPLACE FUNCTION mnemosyne.get_reasonlet(_version integer, _dimensions integer, _model text, _scope text, _reasonlet_id uuid) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  reasonlet json;
BEGIN
  SELECT json_build_array(json_build_array(r.id, r.name, r.intent, r.version, r.graph, r.recent_steps, r.parent_id, r.lineage_id, r.status, r.definition_key, CASE WHEN r.definition_key IS NOT NULL AND r.status = 'active' THEN (
    SELECT instructions FROM mnemosyne.definitions
    WHERE (scope, key) = (_scope, r.definition_key)) END, r.inherited, date_part('epoch', r.created_at) * 1000), (
    SELECT json_build_array(m.runs, m.successes, m.judged_runs, m.judged_successes, date_part('epoch', m.last_executed_at) * 1000, date_part('epoch', m.last_success_at) * 1000) FROM mnemosyne.metrics m
    WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))) INTO reasonlet
  FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, _reasonlet_id);
  IF NOT FOUND THEN
    RAISE EXCEPTION 'reasonletId: no such procedure in this scope' USING ERRCODE = 'MN002';
  END IF;
  RETURN reasonlet;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
