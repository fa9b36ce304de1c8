import { sql } from '../connection/routine.js';

const importReport = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_lesson_report(_item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    report mnemosyne.lesson_reports := jsonb_populate_record(NULL::mnemosyne.lesson_reports, _item);
    is_new boolean;
  BEGIN
    report.subject_id := coalesce(report.subject_id, '');
    is_new := mnemosyne.save_lesson_report(report);
    PERFORM mnemosyne.settle_lesson(report.scope, report.digest);
    RETURN is_new;
  END $$;`;

/**
 * A lesson that the scope holds, under any id, gains the file's decision on it. Retirement is final,
 * except for a person's own lesson, where the later decision holds.
 */
const importLesson = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_lesson(_item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    lesson mnemosyne.lessons := jsonb_populate_record(NULL::mnemosyne.lessons, _item);
    is_new boolean := mnemosyne.insert_lesson(lesson);
  BEGIN
    IF NOT is_new THEN
      UPDATE mnemosyne.lessons
      SET (status, decided_at, applied, next_step)
        = (lesson.status, lesson.decided_at, lesson.applied, lesson.next_step)
      WHERE (digest, scope) = (lesson.digest, lesson.scope) AND lesson.decided_at IS NOT NULL
        AND CASE WHEN origin = 'person' THEN decided_at < lesson.decided_at
          ELSE decided_at IS NULL OR (status, lesson.status) = ('active', 'retired') END;
    END IF;
    PERFORM mnemosyne.settle_lesson(lesson.scope, lesson.digest);
    RETURN is_new;
  END $$;`;

export const routines = [importReport, importLesson];
