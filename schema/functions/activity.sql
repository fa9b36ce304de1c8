CREATE OR REPLACE FUNCTION mnemosyne.activity(_version integer, _dimensions integer, _model text, _scope text, _since timestamptz) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN (
    -- One pass gives a row for each day, and a row for each Reasonlet.
    WITH totals AS (
      SELECT date_bin('24 hours', ended_at, _since) AS start, reasonlet_id,
             count(*) AS runs, count(*) FILTER (WHERE effective_success) AS successes
      FROM mnemosyne.executions
      WHERE scope = _scope AND status <> 'active' AND ended_at >= _since
        AND effective_success IS NOT NULL
      GROUP BY GROUPING SETS (1, 2)
    ), lineages AS (
      SELECT (array_agg(r.id ORDER BY r.status = 'retired', t.runs DESC, r.version DESC))[1] AS id,
             sum(t.runs) AS runs, sum(t.successes) AS successes,
             bool_and(r.status = 'retired') AS retired
      FROM totals t JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, t.reasonlet_id)
      GROUP BY r.lineage_id HAVING sum(t.runs) > sum(t.successes)
    )
    SELECT json_build_array(ARRAY(
      SELECT json_build_array(date_part('epoch', start) * 1000, runs, successes)
      FROM totals WHERE start IS NOT NULL ORDER BY start), ARRAY(
      SELECT json_build_array(json_build_array(json_build_array(r.id, r.name, r.intent, r.version, r.graph, r.recent_steps, r.parent_id, r.lineage_id, r.status, r.definition_key, CASE WHEN r.definition_key IS NOT NULL AND r.status = 'active' THEN (
        SELECT instructions FROM mnemosyne.definitions
        WHERE (scope, key) = (_scope, r.definition_key)) END, r.inherited, date_part('epoch', r.created_at) * 1000), (
        SELECT json_build_array(m.runs, m.successes, m.judged_runs, m.judged_successes, date_part('epoch', m.last_executed_at) * 1000, date_part('epoch', m.last_success_at) * 1000) FROM mnemosyne.metrics m
        WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))), t.runs, t.successes)
      FROM lineages t JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, t.id)
      ORDER BY t.retired, t.runs - t.successes DESC, t.runs, r.id LIMIT 5)));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_custom_plan
SET enable_seqscan = off
SET enable_bitmapscan = on
SET jit = off
SET work_mem = '16MB';
