CREATE OR REPLACE FUNCTION mnemosyne.learn_lessons(_run mnemosyne.executions, _items jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  item jsonb;
  lesson mnemosyne.lessons;
  report mnemosyne.lesson_reports;
  subject text := coalesce(_run.subject_id, '');
  succeeded boolean := mnemosyne.verdict_letter(_run) IN ('s', 'S');
  may_be_new text[] := '{}';
  met text[] := '{}';
BEGIN
  FOR lesson IN
    SELECT * FROM jsonb_populate_recordset(NULL::mnemosyne.lessons, _items)
    WHERE text IS NOT NULL ORDER BY tool
  LOOP
    IF lesson.origin = 'evaluator' OR mnemosyne.may_become_lesson(lesson, subject) THEN
      PERFORM mnemosyne.lock_lessons_on(_run.scope, lesson.tool);
      may_be_new := may_be_new || lesson.digest;
    END IF;
  END LOOP;

  FOR item IN
    SELECT value FROM jsonb_array_elements(_items) ORDER BY value ->> 'origin', value ->> 'digest'
  LOOP
    lesson := jsonb_populate_record(NULL::mnemosyne.lessons, item);
    lesson.status := 'pending_review';
    met := met || lesson.digest;
    IF lesson.origin = 'evaluator' THEN
      CONTINUE WHEN succeeded;
      lesson.subject_id := _run.subject_id;
      SELECT id, lineage_id INTO lesson.reasonlet_id, lesson.lineage_id FROM mnemosyne.reasonlets
      WHERE (scope, id) = (_run.scope, _run.reasonlet_id);
      lesson := mnemosyne.propose_lesson(lesson);
      CONTINUE WHEN lesson.text IS NULL;
    ELSIF lesson.text IS NULL THEN
      CONTINUE WHEN NOT mnemosyne.has_reported(_run.scope, lesson.digest, subject);
    END IF;

    report := jsonb_populate_record(NULL::mnemosyne.lesson_reports, item);
    report.digest := lesson.digest;
    report.encoded_digest := lesson.encoded_digest;
    report.subject_id := subject;
    report.seen_at := coalesce(_run.ended_at, clock_timestamp());
    report.execution_id := _run.id;
    report.succeeded := succeeded;
    PERFORM mnemosyne.save_lesson_report(report);

    IF lesson.origin = 'error' AND lesson.digest = ANY (may_be_new) AND EXISTS (
      SELECT FROM mnemosyne.lesson_reports WHERE (scope, digest) = (_run.scope, lesson.digest)
      OFFSET 2
    ) THEN
      PERFORM mnemosyne.insert_lesson(lesson);
    END IF;
    IF lesson.origin = 'error' AND lesson.text IS NOT NULL THEN
      PERFORM mnemosyne.reset_good_calls(_run.scope, lesson.digest, report.seen_at);
    END IF;
    PERFORM mnemosyne.settle_lesson(_run.scope, lesson.digest);
    IF lesson.digest = ANY (may_be_new) THEN
      PERFORM mnemosyne.drop_weakest_lessons(lesson);
    END IF;
  END LOOP;
  PERFORM mnemosyne.count_good_calls(_run.scope, _run.id, met);
END $$;
