CREATE OR REPLACE FUNCTION mnemosyne.list_executions(_version integer, _dimensions integer, _model text, _scope text, _status text, _idle_since timestamptz, _limit integer, _cursor text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  wanted mnemosyne.execution_status := _status;
BEGIN
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(mnemosyne.cursor_at(e.started_at, e.id), json_build_array(e.id, e.reasonlet_id, e.parent_execution_id, e.status, json_build_array(e.source, e.run_id, e.subject_id, e.tags), CASE WHEN e.agent_success IS NOT NULL THEN json_build_array(e.agent_success, e.duration_ms, e.score) END,
      CASE WHEN e.evaluator_success IS NOT NULL THEN
        json_build_array(e.evaluator_success, e.evaluator_score)
      END, json_build_array(e.human_success, e.utility, e.correctness, e.reusability, e.comment), date_part('epoch', e.started_at) * 1000, date_part('epoch', e.ended_at) * 1000)) FROM mnemosyne.executions e
    WHERE scope = _scope AND isfinite(started_at) AND (wanted IS NULL OR status = wanted)
      AND (_idle_since IS NULL OR (status = 'active' AND _idle_since > (
        SELECT updated_at FROM mnemosyne.positions
        WHERE (scope, execution_id) = (_scope, e.id))))
      AND (_cursor IS NULL OR (started_at, id) <
        (mnemosyne.cursor_time(_cursor), mnemosyne.cursor_id(_cursor)))
    ORDER BY started_at DESC, id DESC LIMIT _limit + 1));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_custom_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
