CREATE OR REPLACE FUNCTION mnemosyne.prune_run_facts(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
BEGIN
  SELECT coalesce(array_agg(r.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(r.scope, r.execution_id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT r.ctid, r.scope, r.execution_id FROM mnemosyne.run_facts r
    WHERE
      (r.scope, r.execution_id) > (coalesce(resume_after ->> 0, _scope, ''), coalesce(resume_after ->> 1, '00000000-0000-0000-0000-000000000000')::uuid)
      AND r.scope <= coalesce(_scope, (SELECT max(scope) FROM mnemosyne.run_facts)) AND r.ended_at < _cutoff
    ORDER BY r.scope, r.execution_id LIMIT _size FOR UPDATE SKIP LOCKED
  ) r;
  DELETE FROM mnemosyne.run_facts WHERE ctid = ANY (locked);
END $$;
