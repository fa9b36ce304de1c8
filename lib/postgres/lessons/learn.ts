import type { Evaluation, Provenance } from '../../model/execution.js';
import { toolsOf } from '../../model/graph.js';
import type { Graph } from '../../model/graph.js';
import { bucketOf, errorHash } from '../../model/lesson.js';
import type { ToolError } from '../../model/lesson.js';
import { isImpersonal } from '../../privacy/impersonal-error.js';
import type { CaptureOptions } from '../../store/call-options.js';
import { sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { routines as fading } from './fading.js';
import { LessonHasher } from './hashing.js';
import {
  isFaded,
  LEARNED_PER_TOOL,
  PROPOSED_PER_SUBJECT,
  REQUIRED_SUBJECTS,
  SUMMARISED_REPORTS,
} from './rules.js';
import { toolMeantBy, wordingHash } from './wording.js';

/** Two lessons count as the same from this overlap of their terms (the Dice coefficient). */
const NEAR_DUPLICATE = 0.6;

/** Serialises the writes that may add a lesson on this tool. */
const lockTool = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_lessons_on(_scope text, _tool text) RETURNS void
  LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended(concat('mnemosyne lessons ', _scope, _tool), 0));
  END $$;`;

/**
 * Whether this subject's report may make a lesson of an error, or count towards one. Only then does
 * a run take the tool's lock, so an error that keeps coming puts no runs in a queue.
 */
const mayBecomeLesson = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.may_become_lesson(_error mnemosyne.lessons, _subject_id text)
  RETURNS boolean LANGUAGE plpgsql STABLE AS $$
  DECLARE
    others integer;
  BEGIN
    IF EXISTS (SELECT FROM mnemosyne.lessons WHERE (digest, scope) = (_error.digest, _error.scope)) THEN
      RETURN false;
    END IF;
    SELECT count(*) INTO others FROM (
      SELECT FROM mnemosyne.lesson_reports
      WHERE (scope, digest) = (_error.scope, _error.digest) AND subject_id <> _subject_id
      LIMIT ${SUMMARISED_REPORTS - 1}) reports;
    IF others + 1 < ${REQUIRED_SUBJECTS} THEN
      RETURN NOT mnemosyne.has_reported(_error.scope, _error.digest, _subject_id);
    END IF;
    RETURN (
      SELECT count(*) < ${LEARNED_PER_TOOL} FROM mnemosyne.lessons l
      WHERE (scope, origin, tool) = (_error.scope, 'error', _error.tool) AND decided_at IS NULL
        AND status = 'active' AND subjects > others AND NOT ${isFaded('l')});
  END $$;`;

/** Keeps the strongest of the tool's lessons of this origin. Those that a person decided on stay. */
const dropWeakest = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.drop_weakest_lessons(_like mnemosyne.lessons) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    weak mnemosyne.lessons;
  BEGIN
    FOR weak IN
      SELECT * FROM mnemosyne.lessons
      WHERE scope = _like.scope AND decided_at IS NULL AND id = ANY (ARRAY(
        SELECT id FROM mnemosyne.lessons l
        WHERE (scope, origin) = (_like.scope, _like.origin) AND decided_at IS NULL
          AND tool IS NOT DISTINCT FROM _like.tool
        ORDER BY ${isFaded('l')}, status <> 'active', subjects DESC, created_at DESC
        OFFSET ${LEARNED_PER_TOOL}))
      FOR UPDATE SKIP LOCKED
    LOOP
      PERFORM mnemosyne.drop_lesson(weak);
    END LOOP;
  END $$;`;

/**
 * Gives the lesson that an evaluator's one counts towards: one that says the same, or itself, stored
 * for review. Gives NULL if its subject has too many waiting.
 */
const proposeLesson = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.propose_lesson(_lesson mnemosyne.lessons)
  RETURNS mnemosyne.lessons LANGUAGE plpgsql AS $$
  DECLARE
    same mnemosyne.lessons;
  BEGIN
    SELECT l.* INTO same FROM mnemosyne.lessons l, LATERAL (
      SELECT 2.0 * count(*) / greatest(cardinality(l.terms) + cardinality(_lesson.terms), 1) AS share
      FROM unnest(l.terms) term WHERE term = ANY (_lesson.terms)) shared
    WHERE (l.scope, l.origin) = (_lesson.scope, 'evaluator')
      AND (l.digest = _lesson.digest
           OR l.tool IS NOT DISTINCT FROM _lesson.tool AND share >= ${NEAR_DUPLICATE})
    ORDER BY l.digest = _lesson.digest DESC, share DESC LIMIT 1;
    IF FOUND THEN
      RETURN same;
    END IF;

    IF (SELECT count(*) >= ${PROPOSED_PER_SUBJECT} FROM mnemosyne.lessons
        WHERE (scope, origin) = (_lesson.scope, 'evaluator') AND decided_at IS NULL
          AND (tool, subject_id) IS NOT DISTINCT FROM (_lesson.tool, _lesson.subject_id)) THEN
      RETURN NULL;
    END IF;
    PERFORM mnemosyne.insert_lesson(_lesson);
    RETURN _lesson;
  END $$;`;

/**
 * Stores what {@link lessonsArgument} gave for a run, and counts a finished run's good calls. Call it
 * last: see the lock order.
 */
const learnLessons = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.learn_lessons(_run mnemosyne.executions, _items jsonb)
  RETURNS void LANGUAGE plpgsql AS $$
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
        OFFSET ${REQUIRED_SUBJECTS - 1}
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
  END $$;`;

/** After feedback changed a run's verdict: what it did next counts only if it succeeded. */
const reviseReports = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.revise_lesson_reports(
    _run mnemosyne.executions, _succeeded boolean
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    revised text;
  BEGIN
    FOR revised IN
      UPDATE mnemosyne.lesson_reports SET succeeded = _succeeded
      WHERE (subject_id, scope, execution_id) = (coalesce(_run.subject_id, ''), _run.scope, _run.id)
      RETURNING digest
    LOOP
      PERFORM mnemosyne.settle_lesson(_run.scope, revised);
    END LOOP;
  END $$;`;

export const routines = [
  ...fading,
  lockTool,
  mayBecomeLesson,
  dropWeakest,
  proposeLesson,
  learnLessons,
  reviseReports,
];

interface TeachingRun {
  scope: string;
  provenance: Provenance;
  graph?: Graph;
  errors?: ToolError[];
  evaluation?: Evaluation;
}

/**
 * What `learn_lessons` takes, or `undefined` if the run teaches none. An error's text travels with
 * it, and is stored only if enough subjects have met it.
 */
export async function lessonsArgument(
  context: Context,
  { scope, provenance, graph, errors = [], evaluation }: TeachingRun,
  options: CaptureOptions,
): Promise<object[] | undefined> {
  const proposed = evaluation?.success === false ? evaluation.lesson : undefined;
  if (errors.length === 0 && proposed === undefined) return undefined;
  const { payloads } = context;
  const hasher = await LessonHasher.forCall(context, scope, options);
  const trusted = !(context.requireReview || options.requireReview || options.reviewLessons);

  const evidenceOf = (text: string, { tool, impersonal, argumentsBucket, metAt }: ToolError) => ({
    trusted: trusted && (impersonal ?? isImpersonal(text, [tool])),
    arguments_bucket: argumentsBucket ?? bucketOf(text, provenance.subjectId),
    met_at: metAt,
  });
  const fromError = async (error: ToolError) => {
    const { tool, text, hash, next } = error;
    return {
      ...{ scope, origin: 'error', tool, next_step: next },
      ...(text === undefined ? { trusted: false } : evidenceOf(text, error)),
      ...(await hasher.digestColumns(hash ?? errorHash(tool, text!))),
      text: await payloads.seal(text, { scope }),
    };
  };
  const fromEvaluator = async (text: string) => ({
    ...{ scope, origin: 'evaluator', trusted: false, terms: hasher.terms(text) },
    ...(await hasher.digestColumns(wordingHash(text))),
    tool: toolMeantBy(text, [...(graph ? toolsOf(graph) : []), ...errors.map(({ tool }) => tool)]),
    text: await payloads.seal(text, { scope, subjectId: provenance.subjectId }),
  });
  return Promise.all([...errors.map(fromError), ...(proposed ? [fromEvaluator(proposed)] : [])]);
}
