import { sql } from '../connection/routine.js';
import { LOCKED, lockedAll, pruning } from '../retention/batches.js';

/** Takes the lessons that were worded from a subject's runs, and their part in all others. */
const eraseFromLessons = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.erase_from_lessons(_scope text, _subject_id text)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    lesson mnemosyne.lessons;
    touched text;
  BEGIN
    FOR lesson IN
      SELECT * FROM mnemosyne.lessons WHERE (scope, subject_id) = (_scope, _subject_id) FOR UPDATE
    LOOP
      PERFORM mnemosyne.drop_lesson(lesson);
    END LOOP;

    FOR touched IN
      DELETE FROM mnemosyne.lesson_reports WHERE (subject_id, scope) = (_subject_id, _scope)
      RETURNING digest
    LOOP
      -- It may have been created at the exact time of their run.
      UPDATE mnemosyne.lessons SET created_at = date_trunc('day', created_at, 'UTC')
      WHERE (digest, scope) = (touched, _scope);
      PERFORM mnemosyne.settle_lesson(_scope, touched);
    END LOOP;
  END $$;`;

/**
 * An error that is held or retired may name anyone, and nothing shows whom. So each erase takes the
 * texts that are older than it. A held one is back once a run meets the error again.
 */
const dropHeldErrors = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.drop_held_errors(_scope text) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    erased timestamptz := (SELECT max(erased_at) FROM mnemosyne.erased_subjects WHERE scope = _scope);
    lesson mnemosyne.lessons;
  BEGIN
    FOR lesson IN
      SELECT * FROM mnemosyne.lessons
      WHERE (scope, origin) = (_scope, 'error') AND status <> 'active' AND text IS NOT NULL
        AND created_at <= erased FOR UPDATE
    LOOP
      PERFORM mnemosyne.drop_lesson(lesson);
    END LOOP;
  END $$;`;

export const dueReport = (r: string, cutoff: string) => sql`${r}.seen_at < ${cutoff}`;

const pruneReports = pruning({
  table: 'lesson_reports',
  row: 'r',
  key: [
    ['digest', 'text', ''],
    ['subject_id', 'text', ''],
  ],
  due: sql`${dueReport('r', '_cutoff')}
    AND ${lockedAll('mnemosyne.lessons WHERE (digest, scope) = (r.digest, _scope)')}`,
  declare: sql`touched text;`,
  body: sql`
    FOR touched IN
      WITH gone AS (DELETE FROM mnemosyne.lesson_reports WHERE ${LOCKED} RETURNING digest)
      SELECT DISTINCT digest FROM gone
    LOOP
      PERFORM mnemosyne.settle_lesson(_scope, touched);
    END LOOP;`,
});

export const routines = [eraseFromLessons, dropHeldErrors, pruneReports];
