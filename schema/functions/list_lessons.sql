CREATE OR REPLACE FUNCTION mnemosyne.list_lessons(_version integer, _dimensions integer, _model text, _scope text, _status text, _origin text, _tool text, _reasonlet_id uuid, _limit integer, _cursor text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  lineage uuid;
BEGIN
  IF _reasonlet_id IS NOT NULL THEN
    lineage := mnemosyne.require_reasonlet(_scope, _reasonlet_id);
  END IF;
  RETURN array_to_json(ARRAY(
    WITH showings AS MATERIALIZED (
      SELECT id, count(*) AS runs, count(*) FILTER (WHERE success) AS successes,
             count(*) FILTER (WHERE NOT success) AS failures
      FROM (
        SELECT shown_lessons, effective_success AS success FROM mnemosyne.executions
        WHERE scope = _scope AND shown_lessons IS NOT NULL
        ORDER BY ended_at DESC LIMIT 10000
      ) latest, unnest(shown_lessons) id
      GROUP BY id
    )
    SELECT json_build_array(mnemosyne.cursor_at(l.created_at, l.id), json_build_array(l.id, l.status, json_build_array(l.origin, l.tool, l.text, l.subject_id, l.next_step), l.reasonlet_id, (l.origin = 'error' AND (l.good_calls >= 50
      OR l.last_seen_on < statement_timestamp() - interval '60 days')), (
      SELECT count(*) FROM mnemosyne.lesson_reports WHERE (scope, digest) = (_scope, l.digest)), date_part('epoch', l.last_seen_on) * 1000, date_part('epoch', l.created_at) * 1000, json_build_array(coalesce(s.runs, 0), coalesce(s.successes, 0), coalesce(s.failures, 0))))
    FROM mnemosyne.lessons l LEFT JOIN showings s ON s.id = l.id
    WHERE l.scope = _scope AND l.text IS NOT NULL
      AND (_status IS NULL OR l.status = _status) AND (_origin IS NULL OR l.origin = _origin)
      AND (_tool IS NULL OR l.tool = _tool) AND (lineage IS NULL OR l.lineage_id = lineage)
      AND (_cursor IS NULL OR (l.created_at, l.id) <
        (mnemosyne.cursor_time(_cursor), mnemosyne.cursor_id(_cursor)))
    ORDER BY l.created_at DESC, l.id DESC LIMIT _limit + 1));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
