CREATE OR REPLACE FUNCTION mnemosyne.standings_of(_scope text, _keys text[], _graph_digests text[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  standings json[] := '{}';
  copy record;
  version json;
BEGIN
  FOR i IN 1 .. cardinality(_keys) LOOP
    SELECT r.id, r.lineage_id, r.status, EXISTS (
      SELECT FROM mnemosyne.definitions
      WHERE (scope, key) = (_scope, _keys[i]) AND applied IS DISTINCT FROM 'withdrawn') AS is_own INTO copy
    FROM (SELECT) one LEFT JOIN mnemosyne.reasonlets r
      ON (r.graph_digest, r.scope, r.definition_key) = (_graph_digests[i], _scope, _keys[i]);
    IF NOT copy.is_own AND copy.status IS DISTINCT FROM 'active' THEN
      SELECT coalesce((
        SELECT id FROM mnemosyne.reasonlets
        WHERE (lineage_id, scope) = (latest.lineage_id, _scope) AND status::text = 'active' AND inherited IS NULL LIMIT 1), copy.id), latest.lineage_id
      INTO copy.id, copy.lineage_id FROM mnemosyne.reasonlets latest
      WHERE (scope, id) = (_scope, mnemosyne.latest_of_key(_scope COLLATE "C", _keys[i]));
    END IF;

    version := NULL;
    IF NOT copy.is_own AND copy.id IS NOT NULL THEN
      SELECT json_build_array(json_build_array(json_build_array(r.id, r.name, r.intent, r.version, r.graph, r.recent_steps, r.parent_id, r.lineage_id, r.status, r.definition_key, CASE WHEN r.definition_key IS NOT NULL AND r.status = 'active' THEN (
        SELECT instructions FROM mnemosyne.definitions
        WHERE (scope, key) = (_scope, r.definition_key)) END, r.inherited, date_part('epoch', r.created_at) * 1000), json_build_array(counters.runs, counters.successes, counters.judged_runs, counters.judged_successes, date_part('epoch', counters.last_executed_at) * 1000, date_part('epoch', counters.last_success_at) * 1000)), r.authored, counters.recent_verdicts, NOT counters.run_by_several AND counters.last_run_subject IS NOT NULL, counters.has_surplus_runs,
        CASE WHEN r.parent_id IS NOT NULL THEN (
          SELECT json_build_array(json_build_array(p.runs, p.successes, p.judged_runs, p.judged_successes, date_part('epoch', p.last_executed_at) * 1000, date_part('epoch', p.last_success_at) * 1000), p.recent_verdicts)
          FROM mnemosyne.metrics p WHERE (p.scope, p.reasonlet_id) = (_scope, r.parent_id)) END) INTO version
      FROM mnemosyne.reasonlets r, mnemosyne.metrics counters
      WHERE (r.scope, r.id) = (_scope, copy.id)
        AND (counters.scope, counters.reasonlet_id) = (_scope, copy.id);
    END IF;
    standings := standings || json_build_array(_keys[i], copy.is_own, copy.lineage_id, version);
  END LOOP;
  RETURN array_to_json(standings);
END $$;
