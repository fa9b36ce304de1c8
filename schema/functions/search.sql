CREATE OR REPLACE FUNCTION mnemosyne.search(_version integer, _dimensions integer, _model text, _scope text, _embedding vector, _sketch bit, _intent text, _limit integer) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, true);
  nearest record;
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  IF EXISTS (SELECT FROM mnemosyne.cues WHERE scope = _scope OFFSET 256) THEN
    nearest := mnemosyne.nearest_reasonlets(_scope, _generation, _embedding, _sketch, _intent, _limit);
  ELSE
    SELECT array_agg(id) AS ids, array_agg(similarity) AS similarities INTO nearest
    FROM (
      SELECT reasonlet_id AS id, -min(embedding <#> _embedding) AS similarity
      FROM mnemosyne.cue_vectors
      -- "+ 0" keeps this one range of the index, where PostgreSQL 18 would skip along it.
      WHERE scope = _scope AND generation + 0 = _generation AND (_intent IS NULL OR intent = _intent)
        AND reasonlet_id <> ALL (ARRAY(
          SELECT reasonlet_id FROM mnemosyne.cue_sketches
          WHERE (scope, generation) = (_scope, _generation) AND tier = 'hidden'))
      GROUP BY reasonlet_id ORDER BY similarity DESC, id LIMIT _limit
    ) best;
  END IF;

  RETURN json_build_array(nearest.similarities, ARRAY(
    SELECT (SELECT json_build_array(json_build_array(r.id, r.name, r.intent, r.version, r.graph, r.recent_steps, r.parent_id, r.lineage_id, r.status, r.definition_key, CASE WHEN r.definition_key IS NOT NULL AND r.status = 'active' THEN (
      SELECT instructions FROM mnemosyne.definitions
      WHERE (scope, key) = (_scope, r.definition_key)) END, r.inherited, date_part('epoch', r.created_at) * 1000), (
      SELECT json_build_array(m.runs, m.successes, m.judged_runs, m.judged_successes, date_part('epoch', m.last_executed_at) * 1000, date_part('epoch', m.last_success_at) * 1000) FROM mnemosyne.metrics m
      WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))) FROM mnemosyne.reasonlets r
            WHERE (r.scope, r.id) = (_scope, hit))
    FROM unnest(nearest.ids) hit));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
