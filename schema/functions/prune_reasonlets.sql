CREATE OR REPLACE FUNCTION mnemosyne.prune_reasonlets(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  leaf record;
  pruned record;
BEGIN
  taken := 0;
  FOR leaf IN
    SELECT (resume_after ->> 1)::uuid AS id, resume_after - 1 AS place
    WHERE resume_after ->> 1 IS NOT NULL
    UNION ALL (
      SELECT r.id, jsonb_build_array(r.id) FROM mnemosyne.reasonlets r
      WHERE r.scope = _scope AND (r.id) > (coalesce(resume_after ->> 0, '00000000-0000-0000-0000-000000000000')::uuid) AND
        NOT r.authored AND r.created_at < _cutoff
        AND CASE WHEN r.definition_key IS NULL THEN r.status = 'active'
                 ELSE r.status IN ('pending_review', 'superseded') END
        AND (
          SELECT CASE WHEN greatest(m.last_executed_at, m.used_until) >= _cutoff THEN false
            ELSE NOT EXISTS (
              SELECT FROM mnemosyne.executions e
              WHERE (e.reasonlet_id, e.scope) = (r.id, _scope)
                AND (e.status <> 'active' AND e.ended_at IS NOT NULL AND e.ended_at < _cutoff AND (e.parent_execution_id IS NULL OR (
                    SELECT parent.status <> 'active' AND parent.ended_at IS NOT NULL FROM mnemosyne.executions parent
                    WHERE (parent.scope, parent.id) = (_scope, e.parent_execution_id) ))) IS NOT TRUE)
            END
          FROM mnemosyne.metrics m WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))
        AND (SELECT true FROM mnemosyne.reasonlets WHERE (parent_id, scope) = (r.id, _scope) LIMIT 1)
            IS NULL ORDER BY r.id)
  LOOP
    WHILE leaf.id IS NOT NULL AND taken < _size LOOP
      pruned := mnemosyne.prune_reasonlet(_scope, leaf.id, _cutoff);
      taken := taken + pruned.deleted::integer;
      leaf.id := pruned.parent;
    END LOOP;
    resume_after := leaf.place || jsonb_build_array(leaf.id);
    EXIT WHEN taken = _size;
  END LOOP;
END $$;
