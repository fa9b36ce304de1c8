import { sql } from '../connection/routine.js';
import { REQUIRED_SUBJECTS, SUMMARISED_REPORTS } from './rules.js';

/** A run with no subject may be by one of the named subjects, so it is no further evidence. */
const COUNTS = sql`trusted AND subject_id <> ''`;

/** Whether some reports make a lesson active. Three people who ask about one order are one case. */
const IS_GENERAL = sql`
  count(arguments_bucket) FILTER (WHERE ${COUNTS}) >= ${REQUIRED_SUBJECTS}
  AND count(DISTINCT arguments_bucket) FILTER (WHERE ${COUNTS}) > 1`;

/**
 * What mended the error for most of these subjects, with the arguments that most of them changed.
 * NULL unless two or more agree.
 */
const agreedStep = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.agreed_next_step(_steps jsonb[]) RETURNS jsonb
  LANGUAGE plpgsql IMMUTABLE AS $$
  DECLARE
    way jsonb;
    votes bigint;
    changed jsonb;
  BEGIN
    SELECT step - 'changedArguments', count(*) INTO way, votes FROM unnest(_steps) step
    GROUP BY 1 HAVING count(*) >= 2 AND 2 * count(*) > cardinality(_steps);
    IF NOT FOUND THEN
      RETURN NULL;
    END IF;

    SELECT jsonb_agg(name ORDER BY name) INTO changed FROM (
      SELECT name FROM unnest(_steps) step, jsonb_array_elements_text(step -> 'changedArguments') name
      WHERE step - 'changedArguments' = way GROUP BY name HAVING 2 * count(*) > votes) agreed;
    -- A bare retry would be advice that none of them gave.
    IF changed IS NULL AND 2 * (SELECT count(*) FROM unnest(_steps) step
      WHERE step - 'changedArguments' = way AND step -> 'changedArguments' -> 0 IS NULL) <= votes THEN
      RETURN NULL;
    END IF;
    RETURN jsonb_strip_nulls(way || jsonb_build_object('changedArguments', changed));
  END $$;`;

/**
 * Brings a lesson in line with its reports, and takes it away if too few are left. It skips a
 * locked lesson, which the next report catches up, so a caller that deletes reports locks it first.
 */
const settleLesson = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.settle_lesson(_scope text, _digest text) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    lesson mnemosyne.lessons;
    latest record;
  BEGIN
    SELECT * INTO lesson FROM mnemosyne.lessons WHERE (digest, scope) = (_digest, _scope)
    FOR UPDATE SKIP LOCKED;
    IF NOT FOUND OR lesson.origin = 'person' THEN
      RETURN;
    END IF;

    SELECT count(*) AS subjects, count(arguments_bucket) AS checked, ${IS_GENERAL} AS is_general,
           date_trunc('day', max(seen_at), 'UTC') AS seen_on,
           array_agg(met_at) FILTER (WHERE met_at IS NOT NULL) AS points,
           array_agg(next_step) FILTER (
             WHERE succeeded AND next_step IS NOT NULL AND arguments_bucket IS NOT NULL) AS steps
    INTO latest FROM (
      SELECT * FROM mnemosyne.lesson_reports
      WHERE (digest, scope) = (_digest, _scope) AND isfinite(seen_at)
      ORDER BY seen_at DESC LIMIT ${SUMMARISED_REPORTS}) reports;

    IF lesson.origin = 'error' AND latest.subjects < ${REQUIRED_SUBJECTS}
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
          SELECT ${IS_GENERAL} FROM mnemosyne.lesson_reports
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
  END $$;`;

/** A retired lesson leaves its digest, so that it does not come back. */
const dropLesson = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.drop_lesson(_lesson mnemosyne.lessons) RETURNS void
  LANGUAGE plpgsql AS $$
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
  END $$;`;

export const routines = [agreedStep, settleLesson, dropLesson];
