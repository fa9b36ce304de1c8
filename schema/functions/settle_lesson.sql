CREATE OR REPLACE FUNCTION mnemosyne.settle_lesson(_scope text, _digest text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  lesson mnemosyne.lessons;
  latest record;
BEGIN
  SELECT * INTO lesson FROM mnemosyne.lessons WHERE (digest, scope) = (_digest, _scope)
  FOR UPDATE SKIP LOCKED;
  IF NOT FOUND OR lesson.origin = 'person' THEN
    RETURN;
  END IF;

  SELECT count(*) AS subjects, count(arguments_bucket) AS checked,
    count(arguments_bucket) FILTER (WHERE trusted AND subject_id <> '') >= 3
    AND count(DISTINCT arguments_bucket) FILTER (WHERE trusted AND subject_id <> '') > 1 AS is_general,
         date_trunc('day', max(seen_at), 'UTC') AS seen_on,
         array_agg(met_at) FILTER (WHERE met_at IS NOT NULL) AS points,
         array_agg(next_step) FILTER (
           WHERE succeeded AND next_step IS NOT NULL AND arguments_bucket IS NOT NULL) AS steps
  INTO latest FROM (
    SELECT * FROM mnemosyne.lesson_reports
    WHERE (digest, scope) = (_digest, _scope) AND isfinite(seen_at)
    ORDER BY seen_at DESC LIMIT 50) reports;

  IF lesson.origin = 'error' AND latest.subjects < 3
     OR lesson.decided_at IS NULL AND latest.subjects = 0 THEN
    PERFORM mnemosyne.drop_lesson(lesson);
    RETURN;
  END IF;

  -- What a person approved stays as they read it.
  IF lesson.origin = 'error' AND lesson.decided_at IS NULL THEN
    IF latest.checked > 0 THEN
      lesson.next_step := mnemosyne.agreed_next_step(latest.steps);
    END IF;
    lesson.status := CASE
      WHEN latest.is_general THEN 'active'
      -- The reports that made it active may be older than the summary.
      WHEN lesson.status = 'active' AND (
        SELECT
          count(arguments_bucket) FILTER (WHERE trusted AND subject_id <> '') >= 3
          AND count(DISTINCT arguments_bucket) FILTER (WHERE trusted AND subject_id <> '') > 1 FROM mnemosyne.lesson_reports
        WHERE (scope, digest) = (_scope, _digest)) THEN 'active'
      ELSE 'pending_review' END;
  END IF;

  SELECT jsonb_agg(met_at ORDER BY met_at) INTO lesson.usual_points
  FROM (SELECT met_at FROM unnest(latest.points) met_at GROUP BY 1 HAVING count(*) >= 2) usual;

  UPDATE mnemosyne.lessons
  SET (subjects, last_seen_on, usual_points, next_step, status)
    = (latest.subjects, latest.seen_on, lesson.usual_points, lesson.next_step, lesson.status)
  WHERE (scope, id) = (_scope, lesson.id)
    AND (subjects, last_seen_on, usual_points, next_step, status) IS DISTINCT FROM
        (latest.subjects, latest.seen_on, lesson.usual_points, lesson.next_step, lesson.status);
END $$;
