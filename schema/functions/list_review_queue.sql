CREATE OR REPLACE FUNCTION mnemosyne.list_review_queue(_version integer, _dimensions integer, _model text, _scope text, _include_never_worked boolean, _limit integer, _cursor text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  cursor_runs bigint := nullif(split_part(_cursor, '_', 3), '');
BEGIN
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(concat(mnemosyne.cursor_at(created_at, id), '_', runs), (
      SELECT json_build_array(json_build_array(r.id, r.name, r.intent, r.version, r.graph, r.recent_steps, r.parent_id, r.lineage_id, r.status, r.definition_key, CASE WHEN r.definition_key IS NOT NULL AND r.status = 'active' THEN (
        SELECT instructions FROM mnemosyne.definitions
        WHERE (scope, key) = (_scope, r.definition_key)) END, r.inherited, date_part('epoch', r.created_at) * 1000), (
        SELECT json_build_array(m.runs, m.successes, m.judged_runs, m.judged_successes, date_part('epoch', m.last_executed_at) * 1000, date_part('epoch', m.last_success_at) * 1000) FROM mnemosyne.metrics m
        WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))) FROM mnemosyne.reasonlets r
      WHERE (r.scope, r.id) = (_scope, waiting.id)))
    FROM (
      SELECT id, created_at, definition_key, runs, row_number() OVER (
        PARTITION BY definition_key ORDER BY runs DESC, created_at DESC, id DESC) AS place
      FROM mnemosyne.reasonlets r, LATERAL (
        SELECT runs FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, r.id) LIMIT 1
      ) m
      WHERE scope = _scope AND status = 'pending_review'
        AND (_include_never_worked OR (
          r.authored OR (r.definition_key IS NOT NULL AND r.status = 'active') OR (SELECT successes FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, r.id)) > 0))
    ) waiting
    WHERE (definition_key IS NULL OR place <= 5)
      AND (_cursor IS NULL OR (runs, created_at, id)
           < (cursor_runs, mnemosyne.cursor_time(_cursor), mnemosyne.cursor_id(_cursor)))
    ORDER BY runs DESC, created_at DESC, id DESC LIMIT _limit + 1));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
