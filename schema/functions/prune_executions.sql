CREATE OR REPLACE FUNCTION mnemosyne.prune_executions(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
BEGIN
  SELECT coalesce(array_agg(e.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(e.ended_at, e.id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT e.ctid, e.ended_at, e.id FROM mnemosyne.executions e
    WHERE e.scope = _scope AND (e.ended_at, e.id) > (coalesce(resume_after ->> 0, '-infinity')::timestamptz, coalesce(resume_after ->> 1, '00000000-0000-0000-0000-000000000000')::uuid) AND e.status <> 'active' AND e.ended_at IS NOT NULL AND e.ended_at < _cutoff AND
        (e.parent_execution_id IS NULL OR (
        SELECT parent.status <> 'active' AND parent.ended_at IS NOT NULL FROM mnemosyne.executions parent
        WHERE (parent.scope, parent.id) = (_scope, e.parent_execution_id)
          AND
            (parent.reasonlet_id IS NULL OR (
              SELECT true FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, parent.reasonlet_id)
              FOR KEY SHARE SKIP LOCKED))
          AND
            (parent.parent_execution_id IS NULL OR (
              SELECT true FROM mnemosyne.executions WHERE (scope, id) = (_scope, parent.parent_execution_id)
              FOR KEY SHARE SKIP LOCKED))
          FOR NO KEY UPDATE SKIP LOCKED))
        AND (
          SELECT count(*) = 0 OR count(*) = (
            SELECT count(*) FROM (
              SELECT FROM mnemosyne.run_facts WHERE (scope, execution_id) = (_scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
          FROM mnemosyne.run_facts WHERE (scope, execution_id) = (_scope, e.id))
        AND (NOT e.has_leftovers OR ((
            SELECT count(*) = 0 OR count(*) = (
              SELECT count(*) FROM (
                SELECT FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
            FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)) AND (
              SELECT count(*) = 0 OR count(*) = (
                SELECT count(*) FROM (
                  SELECT FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
              FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id))))
        AND (
          SELECT count(*) = 0 OR count(*) = (
            SELECT count(*) FROM (
              SELECT FROM mnemosyne.executions child WHERE (parent_execution_id, scope) = (e.id, _scope) AND
                (child.reasonlet_id IS NULL OR (
                  SELECT true FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, child.reasonlet_id)
                  FOR KEY SHARE SKIP LOCKED)) FOR UPDATE SKIP LOCKED) free)
          FROM mnemosyne.executions child WHERE (parent_execution_id, scope) = (e.id, _scope))
    ORDER BY e.ended_at, e.id LIMIT _size FOR UPDATE SKIP LOCKED
  ) e;
  PERFORM mnemosyne.delete_executions(_scope COLLATE "C", (
    SELECT array_agg(id) FROM mnemosyne.executions WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (locked)));
END $$;
