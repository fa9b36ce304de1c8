CREATE OR REPLACE FUNCTION mnemosyne.list_runs(_version integer, _dimensions integer, _model text, _scope text, _reasonlet_id uuid, _only_failed boolean, _all_versions boolean, _since timestamptz, _limit integer, _cursor text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  lineage uuid := mnemosyne.require_reasonlet(_scope, _reasonlet_id);
  versions uuid[] := ARRAY[_reasonlet_id];
BEGIN
  IF _all_versions THEN
    versions := ARRAY(
      SELECT id FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (lineage, _scope));
  END IF;
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(mnemosyne.cursor_at(ended_at, id), json_build_array(e.id, e.reasonlet_id, e.parent_execution_id, e.status, json_build_array(e.source, e.run_id, e.subject_id, e.tags), CASE WHEN e.agent_success IS NOT NULL THEN json_build_array(e.agent_success, e.duration_ms, e.score) END,
      CASE WHEN e.evaluator_success IS NOT NULL THEN
        json_build_array(e.evaluator_success, e.evaluator_score)
      END, json_build_array(e.human_success, e.utility, e.correctness, e.reusability, e.comment), date_part('epoch', e.started_at) * 1000, date_part('epoch', e.ended_at) * 1000))
    FROM unnest(versions) version_id, LATERAL (
      SELECT * FROM mnemosyne.executions
      -- The cast keeps the planner from choosing the scope-wide index of finished executions.
      WHERE (reasonlet_id, scope) = (version_id, _scope)
        AND ended_at >= coalesce(_since, '-infinity') AND status::text <> 'active'
        AND NOT (_only_failed AND effective_success IS NOT FALSE)
        AND (_cursor IS NULL OR (ended_at, id) <
          (mnemosyne.cursor_time(_cursor), mnemosyne.cursor_id(_cursor)))
      ORDER BY ended_at DESC, id DESC LIMIT _limit + 1
    ) e
    ORDER BY ended_at DESC, id DESC LIMIT _limit + 1));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_custom_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
