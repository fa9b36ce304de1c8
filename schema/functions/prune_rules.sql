CREATE OR REPLACE FUNCTION mnemosyne.prune_rules(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
BEGIN
  SELECT coalesce(array_agg(r.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(r.id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT r.ctid, r.id FROM mnemosyne.rules r
    WHERE r.scope = _scope AND (r.id) > (coalesce(resume_after ->> 0, '00000000-0000-0000-0000-000000000000')::uuid) AND (r.decided_at IS NULL AND r.applied IS NULL) AND r.learned_at < date_trunc('day', _cutoff, 'UTC')
    ORDER BY r.id LIMIT _size FOR UPDATE SKIP LOCKED
  ) r;
  DELETE FROM mnemosyne.rules WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (locked);
END $$;
