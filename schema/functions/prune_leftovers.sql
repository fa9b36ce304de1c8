CREATE OR REPLACE FUNCTION mnemosyne.prune_leftovers(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer, OUT positions bigint, OUT inputs bigint) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
BEGIN
  SELECT coalesce(array_agg(e.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(e.ended_at, e.id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT e.ctid, e.ended_at, e.id FROM mnemosyne.executions e
    WHERE e.scope = _scope AND (e.ended_at, e.id) > (coalesce(resume_after ->> 0, '-infinity')::timestamptz, coalesce(resume_after ->> 1, '00000000-0000-0000-0000-000000000000')::uuid) AND e.has_leftovers AND e.status <> 'active' AND e.ended_at IS NOT NULL AND e.ended_at < _cutoff AND (
          SELECT count(*) = 0 OR count(*) = (
            SELECT count(*) FROM (
              SELECT FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
          FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)) AND (
            SELECT count(*) = 0 OR count(*) = (
              SELECT count(*) FROM (
                SELECT FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
            FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id))
    ORDER BY e.ended_at, e.id LIMIT _size FOR UPDATE SKIP LOCKED
  ) e;
  DELETE FROM mnemosyne.positions WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (ARRAY(
    SELECT unnest(ARRAY(SELECT ctid FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)))
    FROM mnemosyne.executions e WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (locked)));
  GET DIAGNOSTICS positions = ROW_COUNT;

  DELETE FROM mnemosyne.inputs WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (ARRAY(
    SELECT unnest(ARRAY(SELECT ctid FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id)))
    FROM mnemosyne.executions e WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (locked)));
  GET DIAGNOSTICS inputs = ROW_COUNT;

  UPDATE mnemosyne.executions SET has_leftovers = false, question = NULL WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (locked);
END $$;
