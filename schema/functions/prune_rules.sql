CREATE OR REPLACE FUNCTION mnemosyne.prune_rules(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
BEGIN
  SELECT coalesce(array_agg(r.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(r.scope, r.id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT r.ctid, r.scope, r.id FROM mnemosyne.rules r
    WHERE
      (r.scope, r.id) > (coalesce(resume_after ->> 0, _scope, ''), coalesce(resume_after ->> 1, '00000000-0000-0000-0000-000000000000')::uuid)
      AND r.scope <= coalesce(_scope, (SELECT max(scope) FROM mnemosyne.rules)) AND (r.decided_at IS NULL AND r.applied IS NULL) AND r.learned_at < date_trunc('day', _cutoff, 'UTC')
    ORDER BY r.scope, r.id LIMIT _size FOR UPDATE SKIP LOCKED
  ) r;
  DELETE FROM mnemosyne.rules WHERE ctid = ANY (locked);
END $$;
