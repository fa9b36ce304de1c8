CREATE OR REPLACE FUNCTION mnemosyne.list_procedures(_version integer, _dimensions integer, _model text, _scope text, _include_never_worked boolean, _limit integer, _cursor text, _status text, _patterns text[], _order_by text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  wanted mnemosyne.reasonlet_status := _status;
  patterns text[] := ARRAY(SELECT lower(unnest(_patterns) COLLATE "default"));
  cursor_key bigint := split_part(_cursor, '_', 1);
BEGIN
  RETURN array_to_json(ARRAY(
    WITH shown AS (
      SELECT DISTINCT ON (r.lineage_id) r.id, CASE
        WHEN _order_by = 'created' THEN (date_part('epoch', r.created_at) * 1e6)::bigint
        WHEN _order_by = 'lastRun' THEN coalesce((date_part('epoch', m.last_executed_at) * 1e6)::bigint, 0)
        WHEN _order_by = 'runs' THEN m.runs
        WHEN _order_by = 'failures' THEN m.runs - m.successes END AS sort_key
      FROM mnemosyne.reasonlets r
      JOIN mnemosyne.metrics m ON (m.scope, m.reasonlet_id) = (_scope, r.id)
      WHERE r.scope = _scope AND (wanted IS NULL OR r.status = wanted)
        AND (_include_never_worked OR (
          r.authored OR (r.definition_key IS NOT NULL AND r.status = 'active') OR m.successes > 0))
        AND (_patterns IS NULL OR lower(
          concat_ws(' ', r.name, r.definition_key COLLATE "default", array_to_string(r.tools, ' '))
        ) LIKE ALL (patterns))
      ORDER BY r.lineage_id, (
        r.authored OR (r.definition_key IS NOT NULL AND r.status = 'active') OR m.successes > 0) DESC, r.status,
               sort_key DESC, r.version DESC
    ), page AS (
      SELECT id, sort_key FROM shown
      WHERE _cursor IS NULL OR (sort_key, id) < (cursor_key, mnemosyne.cursor_id(_cursor))
      ORDER BY sort_key DESC, id DESC LIMIT _limit + 1
    )
    SELECT json_build_array(concat(sort_key, '_', id), (
      SELECT json_build_array(json_build_array(json_build_array(r.id, r.name, r.intent, r.version, r.graph, r.recent_steps, r.parent_id, r.lineage_id, r.status, r.definition_key, CASE WHEN r.definition_key IS NOT NULL AND r.status = 'active' THEN (
        SELECT instructions FROM mnemosyne.definitions
        WHERE (scope, key) = (_scope, r.definition_key)) END, r.inherited, date_part('epoch', r.created_at) * 1000), (
        SELECT json_build_array(m.runs, m.successes, m.judged_runs, m.judged_successes, date_part('epoch', m.last_executed_at) * 1000, date_part('epoch', m.last_success_at) * 1000) FROM mnemosyne.metrics m
        WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))), (
        SELECT count(*) FROM mnemosyne.reasonlets
        WHERE (lineage_id, scope) = (r.lineage_id, _scope)))
      FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, page.id)))
    FROM page ORDER BY sort_key DESC, id DESC));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_custom_plan
SET enable_seqscan = off
SET enable_bitmapscan = on
SET jit = off
SET work_mem = '16MB';
