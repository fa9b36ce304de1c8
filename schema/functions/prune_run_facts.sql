CREATE OR REPLACE FUNCTION mnemosyne.prune_run_facts(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
BEGIN
  SELECT coalesce(array_agg(r.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(r.execution_id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT r.ctid, r.execution_id FROM mnemosyne.run_facts r
    WHERE r.scope = _scope AND (r.execution_id) > (coalesce(resume_after ->> 0, '00000000-0000-0000-0000-000000000000')::uuid) AND r.ended_at < _cutoff
    ORDER BY r.execution_id LIMIT _size FOR UPDATE SKIP LOCKED
  ) r;
  DELETE FROM mnemosyne.run_facts WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (locked);
END $$;
