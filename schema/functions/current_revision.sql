CREATE OR REPLACE FUNCTION mnemosyne.current_revision(_scope text, _key text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT jsonb_strip_nulls(jsonb_build_object(
      'digest', d.digest, 'name', r.name, 'intent', r.intent, 'instructions', d.instructions,
      'graph', r.graph::text, 'edited', d.edited, 'questions', ARRAY(
        SELECT question FROM mnemosyne.cues
        WHERE scope = _scope AND definition_key = _key AND reasonlet_id = ANY (ARRAY(
          SELECT id FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (r.lineage_id, _scope)))
        ORDER BY id)))
    FROM mnemosyne.definitions d
    JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, d.reasonlet_id)
    WHERE (d.scope, d.key) = (_scope, _key));
END $$;
