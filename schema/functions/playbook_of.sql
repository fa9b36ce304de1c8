CREATE OR REPLACE FUNCTION mnemosyne.playbook_of(_scope text, _generation integer, _with_definitions boolean DEFAULT true) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_array(ARRAY(
    SELECT json_build_array(d.key, d.applied, (
      SELECT json_build_array(written.name, written.intent, CASE WHEN r.impersonal THEN r.graph ELSE written.graph END, d.instructions, date_part('epoch', d.decided_at) * 1000, ARRAY(
        SELECT json_build_array(c.question, (
          SELECT encode(vector_send(embedding), 'base64') FROM mnemosyne.cue_vectors
          WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, r.id, _generation, c.id)))
        FROM mnemosyne.cues c
        WHERE (c.scope, c.reasonlet_id, c.definition_key) = (_scope, r.id, d.key) ORDER BY c.id))
      FROM mnemosyne.reasonlets r, mnemosyne.reasonlets written
      WHERE (r.scope, r.id) = (_scope, (
        SELECT CASE WHEN written.status = 'active' THEN written.id ELSE (
          SELECT id FROM mnemosyne.reasonlets
          WHERE (lineage_id, scope) = (written.lineage_id, _scope) AND status::text = 'active' LIMIT 1) END
        FROM mnemosyne.reasonlets written WHERE (written.scope, written.id) = (_scope, d.reasonlet_id)))
        AND (written.scope, written.id) = (_scope, d.reasonlet_id)
        AND (r.impersonal OR written.status <> 'retired')))
    FROM mnemosyne.definitions d WHERE d.scope = _scope AND _with_definitions ORDER BY d.key), ARRAY(
    SELECT json_build_array(l.id, l.text, l.tool, topic.key, l.status = 'active', l.applied)
    FROM mnemosyne.lessons l, LATERAL (SELECT (
      SELECT definition_key FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (l.lineage_id, _scope) LIMIT 1) AS key OFFSET 0) topic
    WHERE (l.scope, l.origin) = (_scope, 'person') AND l.text IS NOT NULL
      -- A learned procedure has no name in another scope.
      AND (l.lineage_id IS NULL OR l.tool IS NOT NULL OR topic.key IS NOT NULL)
    ORDER BY l.created_at, l.id), ARRAY(
    SELECT json_build_array(json_build_array(r.id, r.spec, r.origin, r.status, r.decided_at IS NOT NULL AND r.status = 'active', r.evidence), r.decided_at IS NOT NULL, r.applied)
    FROM mnemosyne.rules r WHERE r.scope = _scope AND (r.status = 'active' OR NOT (r.decided_at IS NULL AND r.applied IS NULL))));
END $$;
