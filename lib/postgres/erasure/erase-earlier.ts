import { sql } from '../connection/routine.js';

/*
 * An import applies an erase after the fact, when the person may have come back. So what dates from
 * before the erase is given to a stand-in, a subject id that nobody has, and the stand-in is erased.
 */

/**
 * Erases the stand-in, once it has been given the subject's rows from up to `_until`, and whatever
 * its runs left later. With a null time it takes only the latter.
 */
const eraseEarlier = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.erase_earlier(
    _scope text, _subject_id text, _stand_in text, _until timestamptz,
    OUT reasonlets bigint, OUT executions bigint
  ) LANGUAGE plpgsql AS $$
  DECLARE
    began timestamptz := clock_timestamp();
    erased_at timestamptz := mnemosyne.subject_erased_at(_scope, _subject_id);
    runs record;
    reported text[];
  BEGIN
    UPDATE mnemosyne.executions SET subject_id = _stand_in
    WHERE (subject_id, scope) = (_subject_id, _scope) AND started_at <= _until;
    SELECT array_agg(id) AS ids, array_agg(reasonlet_id) AS reasonlet_ids, array_agg(ended_at) AS ends
    INTO runs FROM mnemosyne.executions WHERE (subject_id, scope) = (_stand_in, _scope);

    UPDATE mnemosyne.reasonlets SET subject_id = _stand_in
    WHERE (subject_id, scope) = (_subject_id, _scope)
      AND (created_at <= _until OR id = ANY (runs.reasonlet_ids));
    UPDATE mnemosyne.metrics SET last_run_subject = _stand_in
    WHERE (scope, last_run_subject) = (_scope, _subject_id)
      AND (last_executed_at <= _until OR last_executed_at = ANY (runs.ends));
    UPDATE mnemosyne.metrics SET last_success_subject = _stand_in
    WHERE (scope, last_success_subject) = (_scope, _subject_id)
      AND (last_success_at <= _until OR last_success_at = ANY (runs.ends));
    UPDATE mnemosyne.cues SET subject_id = _stand_in
    WHERE (subject_id, scope) = (_subject_id, _scope)
      AND (created_at <= _until OR execution_id = ANY (runs.ids));

    UPDATE mnemosyne.lesson_reports SET subject_id = _stand_in
    WHERE (subject_id, scope) = (_subject_id, _scope)
      AND (seen_at <= _until OR execution_id = ANY (runs.ids));
    reported := ARRAY(
      SELECT digest FROM mnemosyne.lesson_reports WHERE (subject_id, scope) = (_stand_in, _scope));
    UPDATE mnemosyne.lessons SET subject_id = _stand_in
    WHERE (scope, subject_id) = (_scope, _subject_id)
      AND (created_at <= _until OR (_until IS NOT NULL AND digest = ANY (reported)));

    SELECT * INTO reasonlets, executions FROM mnemosyne.erase_subject_rows(_scope, _stand_in);
    -- A definition that this put back in force must not outrank what people decided after the erase.
    UPDATE mnemosyne.definitions SET decided_at = erased_at
    WHERE scope = _scope AND decided_at >= began;
  END $$;`;

/** Everyone whom a row of the scope names. */
const subjectsOf = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.subjects_of(_scope text) RETURNS SETOF text
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN QUERY
      SELECT subject_id FROM mnemosyne.executions WHERE scope = _scope
      UNION SELECT subject_id FROM mnemosyne.cues WHERE scope = _scope
      UNION SELECT subject_id FROM mnemosyne.reasonlets WHERE scope = _scope
      UNION SELECT last_run_subject FROM mnemosyne.metrics WHERE scope = _scope
      UNION SELECT last_success_subject FROM mnemosyne.metrics WHERE scope = _scope
      UNION SELECT subject_id FROM mnemosyne.lesson_reports WHERE scope = _scope
      UNION SELECT subject_id FROM mnemosyne.lessons WHERE scope = _scope;
  END $$;`;

export const routines = [eraseEarlier, subjectsOf];
