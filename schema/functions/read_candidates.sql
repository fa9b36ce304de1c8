CREATE OR REPLACE FUNCTION mnemosyne.read_candidates(_scope text, _generation integer, _embedding vector, _sketch bit, _intent text, _size integer, _min_similarity float8, _available_tools text[], OUT lineages json, OUT crowded boolean) LANGUAGE plpgsql STABLE SET enable_hashagg = off AS $$
BEGIN
  WITH cue AS MATERIALIZED (
    SELECT near.reasonlet_id, c.subject_id, v.similarity, json_build_array(v.similarity::real, encode(substring(bit_send(near.sketch) FROM 5), 'hex'),
      CASE WHEN starts_with(c.question, 'encoded:') THEN NULL
           WHEN octet_length(c.question) <= 2000 THEN c.question::json
           ELSE to_json(left(c.question::json #>> '{}', 2000)) END, c.subject_id, c.turn) AS json
    FROM (
      SELECT * FROM mnemosyne.nearest_cues(_scope COLLATE "C", _generation, _sketch, _intent, _size)
      ORDER BY distance, cue_id LIMIT _size
    ) near, LATERAL (
      SELECT subject_id, question, turn FROM mnemosyne.cues
      WHERE (scope, reasonlet_id, id) = (_scope, near.reasonlet_id, near.cue_id) OFFSET 0
    ) c, LATERAL (
      SELECT -(embedding <#> _embedding) AS similarity FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, generation, cue_id)
          = (_scope, near.reasonlet_id, _generation, near.cue_id) OFFSET 0
    ) v
  ), holder AS (
    SELECT reasonlet_id AS id, max(similarity) AS similarity, count(*) AS near,
           json_build_array(reasonlet_id, json_agg(json)) AS json
    FROM cue GROUP BY reasonlet_id HAVING max(similarity) >= _min_similarity
  ), lineage AS (
    SELECT (SELECT lineage_id FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, holder.id)) AS id,
           array_agg(holder.id ORDER BY similarity DESC, holder.id) AS holders,
           sum(near) AS near, json_agg(json) AS json,
           sum((SELECT count(*) FROM mnemosyne.cues
                WHERE (scope, reasonlet_id) = (_scope, holder.id))) AS cues
    FROM holder GROUP BY 1
  )
  SELECT
    coalesce(json_agg(json_build_array(lineage.json, lineage.cues, offered.versions)), '[]'),
    (SELECT count(*) = _size AND min(similarity) >= _min_similarity AND (
              coalesce(sum(lineage.near), 0) < _size / 2
              OR max(similarity) - min(similarity) < 0.001
              OR CASE WHEN count(subject_id) = _size AND min(subject_id) = max(subject_id)
                      THEN mnemosyne.has_other_subjects(_scope COLLATE "C", min(subject_id)) END)
     FROM cue) IS TRUE
  INTO lineages, crowded
  FROM lineage, LATERAL (
    SELECT ARRAY(
      SELECT json_build_array(json_build_array(json_build_array(r.id, r.name, r.intent, r.version, r.graph, r.recent_steps, r.parent_id, r.lineage_id, r.status, r.definition_key, CASE WHEN r.definition_key IS NOT NULL AND r.status = 'active' THEN (
        SELECT instructions FROM mnemosyne.definitions
        WHERE (scope, key) = (_scope, r.definition_key)) END, r.inherited, date_part('epoch', r.created_at) * 1000), json_build_array(counters.runs, counters.successes, counters.judged_runs, counters.judged_successes, date_part('epoch', counters.last_executed_at) * 1000, date_part('epoch', counters.last_success_at) * 1000)), r.authored, counters.recent_verdicts, NOT counters.run_by_several AND counters.last_run_subject IS NOT NULL, counters.has_surplus_runs,
        CASE WHEN r.parent_id IS NOT NULL THEN (
          SELECT json_build_array(json_build_array(p.runs, p.successes, p.judged_runs, p.judged_successes, date_part('epoch', p.last_executed_at) * 1000, date_part('epoch', p.last_success_at) * 1000), p.recent_verdicts)
          FROM mnemosyne.metrics p WHERE (p.scope, p.reasonlet_id) = (_scope, r.parent_id)) END)
      FROM unnest(CASE WHEN (
        SELECT version > 0 FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (lineage.id, _scope)
        ORDER BY version DESC LIMIT 1
      ) THEN mnemosyne.competing_versions(_scope COLLATE "C", lineage.id, lineage.holders) ELSE lineage.holders END) version_id,
      LATERAL (
        SELECT * FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, version_id) OFFSET 0
      ) r, LATERAL (
        SELECT * FROM mnemosyne.metrics
        WHERE (scope, reasonlet_id) = (_scope, version_id) OFFSET 0
      ) counters
      WHERE r.lineage_id = lineage.id AND r.status = 'active'
        AND (r.authored OR r.definition_key IS NOT NULL OR counters.successes > 0)
        AND (_available_tools IS NULL OR r.tools <@ _available_tools))
      AS versions OFFSET 0
  ) offered
  WHERE cardinality(offered.versions) > 0;
END $$;
