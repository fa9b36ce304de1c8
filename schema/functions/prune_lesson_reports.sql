CREATE OR REPLACE FUNCTION mnemosyne.prune_lesson_reports(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
  touched text;
BEGIN
  SELECT coalesce(array_agg(r.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(r.digest, r.subject_id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT r.ctid, r.digest, r.subject_id FROM mnemosyne.lesson_reports r
    WHERE r.scope = _scope AND (r.digest, r.subject_id) > (coalesce(resume_after ->> 0, '')::text, coalesce(resume_after ->> 1, '')::text) AND r.seen_at < _cutoff
      AND (
        SELECT count(*) = 0 OR count(*) = (
          SELECT count(*) FROM (
            SELECT FROM mnemosyne.lessons WHERE (digest, scope) = (r.digest, _scope) AND true FOR UPDATE SKIP LOCKED) free)
        FROM mnemosyne.lessons WHERE (digest, scope) = (r.digest, _scope))
    ORDER BY r.digest, r.subject_id LIMIT _size FOR UPDATE SKIP LOCKED
  ) r;
  FOR touched IN
    WITH gone AS (DELETE FROM mnemosyne.lesson_reports WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (locked) RETURNING digest)
    SELECT DISTINCT digest FROM gone
  LOOP
    PERFORM mnemosyne.settle_lesson(_scope, touched);
  END LOOP;
END $$;
