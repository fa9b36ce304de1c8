import * as z from 'zod';
import { id, identifier } from '../../model/fields.js';
import {
  argumentsBucket,
  LESSON_ORIGINS,
  LESSON_STATUSES,
  lessonText,
  nextStepSchema,
  runPoint,
} from '../../model/lesson.js';
import { sql } from '../connection/routine.js';
import { columnsOf, digest, subjectId, time } from '../shared/stored-fields.js';

/** The columns of `mnemosyne.lessons`, as an export holds them. The others are derived. */
export const LESSON_FIELDS = {
  id,
  digest,
  origin: z.enum(LESSON_ORIGINS),
  status: z.enum(LESSON_STATUSES),
  createdAt: time,
  decidedAt: time.optional(),
  applied: identifier.optional(),
  tool: identifier.optional(),
  reasonletId: id.optional(),
  lineageId: id.optional(),
  subjectId,
  text: lessonText.optional(),
  nextStep: nextStepSchema.optional(),
  goodCalls: z.int32().min(0).optional(),
};

/** The same for `mnemosyne.lesson_reports`. */
export const REPORT_FIELDS = {
  digest,
  subjectId,
  seenAt: time,
  trusted: z.boolean(),
  argumentsBucket: argumentsBucket.optional(),
  metAt: runPoint.optional(),
  executionId: id,
  succeeded: z.boolean(),
  nextStep: nextStepSchema.optional(),
};

/** False if the scope holds its id or its digest. */
const insertLesson = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.insert_lesson(_lesson mnemosyne.lessons) RETURNS boolean
  LANGUAGE plpgsql AS $$
  BEGIN
    _lesson.id := coalesce(_lesson.id, gen_random_uuid());
    _lesson.created_at := coalesce(_lesson.created_at, clock_timestamp());
    _lesson.good_calls := coalesce(_lesson.good_calls, 0);
    INSERT INTO mnemosyne.lessons (scope, encoded_digest, terms, ${columnsOf(LESSON_FIELDS)})
    VALUES (_lesson.scope, _lesson.encoded_digest, _lesson.terms, ${columnsOf(LESSON_FIELDS, '_lesson')})
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
  END $$;`;

/**
 * Adds a subject's report, or brings it up to date, and tells whether it was new. A step that led to
 * a success is replaced only by another. It skips a row that another run of the subject is updating.
 */
const saveReport = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.save_lesson_report(_report mnemosyne.lesson_reports)
  RETURNS boolean LANGUAGE plpgsql AS $$
  DECLARE
    held mnemosyne.lesson_reports;
  BEGIN
    IF NOT mnemosyne.has_reported(_report.scope, _report.digest, _report.subject_id) THEN
      INSERT INTO mnemosyne.lesson_reports (scope, encoded_digest, ${columnsOf(REPORT_FIELDS)})
      VALUES (_report.scope, _report.encoded_digest, ${columnsOf(REPORT_FIELDS, '_report')})
      ON CONFLICT DO NOTHING;
      IF FOUND THEN
        RETURN true;
      END IF;
    END IF;

    SELECT * INTO held FROM mnemosyne.lesson_reports
    WHERE (scope, digest, subject_id) = (_report.scope, _report.digest, _report.subject_id)
    FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
      RETURN false;
    END IF;

    -- A report with no bucket dates from before texts were checked, and gives way to one with.
    IF held.arguments_bucket IS NULL AND _report.arguments_bucket IS NOT NULL THEN
      held.trusted := false;
      held.next_step := NULL;
    END IF;
    IF NOT held.trusted AND _report.arguments_bucket IS NOT NULL THEN
      held.trusted := _report.trusted;
      held.arguments_bucket := _report.arguments_bucket;
    END IF;
    IF _report.next_step IS NOT NULL AND (held.next_step IS NULL OR
       (_report.succeeded, _report.seen_at) > (held.succeeded, held.seen_at)) THEN
      held.execution_id := _report.execution_id;
      held.succeeded := _report.succeeded;
      held.next_step := _report.next_step;
    END IF;
    UPDATE mnemosyne.lesson_reports
    SET seen_at = greatest(seen_at, _report.seen_at), trusted = held.trusted,
        arguments_bucket = held.arguments_bucket, met_at = coalesce(_report.met_at, met_at),
        execution_id = held.execution_id, succeeded = held.succeeded, next_step = held.next_step
    WHERE (scope, digest, subject_id) = (held.scope, held.digest, held.subject_id);
    RETURN false;
  END $$;`;

const hasReported = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.has_reported(_scope text, _digest text, _subject_id text)
  RETURNS boolean LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN EXISTS (
      SELECT FROM mnemosyne.lesson_reports
      WHERE (scope, digest, subject_id) = (_scope, _digest, _subject_id));
  END $$;`;

export const routines = [insertLesson, saveReport, hasReported];
