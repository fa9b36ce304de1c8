CREATE OR REPLACE FUNCTION mnemosyne.lesson_candidates(_scope text, _tools text[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(l.id, l.lineage_id, coalesce(l.usual_points, '[]'), json_build_array(l.origin, l.tool, l.text, l.subject_id, CASE WHEN (_tools IS NULL OR l.next_step ->> 'tool' IS NULL OR l.next_step ->> 'tool' = ANY (_tools)) THEN l.next_step END))
    FROM (
      SELECT *, row_number() OVER (
        PARTITION BY origin = 'person'
        ORDER BY decided_at IS NULL, subjects DESC, created_at, id) AS place
      FROM mnemosyne.lessons l
      WHERE (scope, status) = (_scope, 'active') AND NOT (l.origin = 'error' AND (l.good_calls >= 50
        OR l.last_seen_on < statement_timestamp() - interval '60 days'))
        AND (_tools IS NULL OR tool IS NULL OR tool = ANY (_tools))
    ) l
    WHERE origin = 'person' OR place <= 200
    ORDER BY origin <> 'person', place));
END $$;
