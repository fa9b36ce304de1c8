CREATE OR REPLACE FUNCTION mnemosyne.drop_lesson(_lesson mnemosyne.lessons) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF _lesson.origin = 'evaluator' THEN
    DELETE FROM mnemosyne.lesson_reports WHERE (scope, digest) = (_lesson.scope, _lesson.digest);
  END IF;
  IF _lesson.status <> 'retired' THEN
    DELETE FROM mnemosyne.lessons WHERE (scope, id) = (_lesson.scope, _lesson.id);
    RETURN;
  END IF;
  UPDATE mnemosyne.lessons
  SET text = NULL, terms = NULL, subject_id = NULL, next_step = NULL, subjects = 0, good_calls = 0,
      usual_points = NULL, last_seen_on = NULL, tool = NULL, reasonlet_id = NULL, lineage_id = NULL,
      created_at = date_trunc('day', created_at, 'UTC')
  WHERE (scope, id) = (_lesson.scope, _lesson.id) AND text IS NOT NULL;
END $$;
