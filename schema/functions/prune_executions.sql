CREATE OR REPLACE FUNCTION mnemosyne.prune_executions(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
BEGIN
  SELECT coalesce(array_agg(e.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(e.scope, e.ended_at, e.id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT e.ctid, e.scope, e.ended_at, e.id FROM mnemosyne.executions e
    WHERE
      (e.scope, e.ended_at, e.id) > (coalesce(resume_after ->> 0, _scope, ''), coalesce(resume_after ->> 1, '-infinity')::timestamptz, coalesce(resume_after ->> 2, '00000000-0000-0000-0000-000000000000')::uuid)
      AND e.scope <= coalesce(_scope, (SELECT max(scope) FROM mnemosyne.executions)) AND e.status <> 'active' AND e.ended_at IS NOT NULL AND e.ended_at < _cutoff AND
          (e.parent_execution_id IS NULL OR (
          SELECT parent.status <> 'active' AND parent.ended_at IS NOT NULL FROM mnemosyne.executions parent
          WHERE (parent.scope, parent.id) = (e.scope, e.parent_execution_id)
            AND
              (parent.reasonlet_id IS NULL OR (
                SELECT true FROM mnemosyne.reasonlets WHERE (scope, id) = (parent.scope, parent.reasonlet_id)
                FOR KEY SHARE SKIP LOCKED))
            AND
              (parent.parent_execution_id IS NULL OR (
                SELECT true FROM mnemosyne.executions WHERE (scope, id) = (parent.scope, parent.parent_execution_id)
                FOR KEY SHARE SKIP LOCKED))
            FOR NO KEY UPDATE SKIP LOCKED))
          AND (
            SELECT count(*) = 0 OR count(*) = (
              SELECT count(*) FROM (
                SELECT FROM mnemosyne.run_facts WHERE (scope, execution_id) = (e.scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
            FROM mnemosyne.run_facts WHERE (scope, execution_id) = (e.scope, e.id))
          AND (NOT e.has_leftovers OR ((
              SELECT count(*) = 0 OR count(*) = (
                SELECT count(*) FROM (
                  SELECT FROM mnemosyne.positions WHERE (scope, execution_id) = (e.scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
              FROM mnemosyne.positions WHERE (scope, execution_id) = (e.scope, e.id)) AND (
                SELECT count(*) = 0 OR count(*) = (
                  SELECT count(*) FROM (
                    SELECT FROM mnemosyne.inputs WHERE (scope, execution_id) = (e.scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
                FROM mnemosyne.inputs WHERE (scope, execution_id) = (e.scope, e.id))))
          AND (
            SELECT count(*) = 0 OR count(*) = (
              SELECT count(*) FROM (
                SELECT FROM mnemosyne.executions child WHERE (parent_execution_id, scope) = (e.id, e.scope) AND
                  (child.reasonlet_id IS NULL OR (
                    SELECT true FROM mnemosyne.reasonlets WHERE (scope, id) = (child.scope, child.reasonlet_id)
                    FOR KEY SHARE SKIP LOCKED)) FOR UPDATE SKIP LOCKED) free)
            FROM mnemosyne.executions child WHERE (parent_execution_id, scope) = (e.id, e.scope))
    ORDER BY e.scope, e.ended_at, e.id LIMIT _size FOR UPDATE SKIP LOCKED
  ) e;
  PERFORM mnemosyne.delete_executions(locked);
END $$;
