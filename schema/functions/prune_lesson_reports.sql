CREATE OR REPLACE FUNCTION mnemosyne.prune_lesson_reports(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
  touched record;
BEGIN
  SELECT coalesce(array_agg(r.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(r.scope, r.digest, r.subject_id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT r.ctid, r.scope, r.digest, r.subject_id FROM mnemosyne.lesson_reports r
    WHERE
      (r.scope, r.digest, r.subject_id) > (coalesce(resume_after ->> 0, _scope, ''), coalesce(resume_after ->> 1, '')::text, coalesce(resume_after ->> 2, '')::text)
      AND r.scope <= coalesce(_scope, (SELECT max(scope) FROM mnemosyne.lesson_reports)) AND r.seen_at < _cutoff
        AND (
          SELECT count(*) = 0 OR count(*) = (
            SELECT count(*) FROM (
              SELECT FROM mnemosyne.lessons WHERE (digest, scope) = (r.digest, r.scope) AND true FOR UPDATE SKIP LOCKED) free)
          FROM mnemosyne.lessons WHERE (digest, scope) = (r.digest, r.scope))
    ORDER BY r.scope, r.digest, r.subject_id LIMIT _size FOR UPDATE SKIP LOCKED
  ) r;
  FOR touched IN
    WITH gone AS (
      DELETE FROM mnemosyne.lesson_reports WHERE ctid = ANY (locked) RETURNING scope, digest
    )
    SELECT DISTINCT scope, digest FROM gone
  LOOP
    PERFORM mnemosyne.settle_lesson(touched.scope, touched.digest);
  END LOOP;
END $$;
