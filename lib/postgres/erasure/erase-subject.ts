import type { CallOptions } from '../../store/call-options.js';
import type { EraseReport, SubjectRef } from '../../store/store.types.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { RECENT_RUNS } from '../shared/counters.js';
import { REQUIRE_READ_COMMITTED, runErase } from './isolation.js';

/** Deletes the subject's executions, and takes their runs out of the counters. */
const eraseExecutions = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.erase_executions(
    _scope text, _subject_id text, OUT erased bigint, OUT touched uuid[]
  ) LANGUAGE plpgsql AS $$
  DECLARE
    alike record;
    run mnemosyne.executions;
  BEGIN
    erased := 0;
    run.scope := _scope;
    -- Runs that may be among the recent verdicts are counted out singly, the rest together.
    FOR alike IN
      WITH gone AS (
        DELETE FROM mnemosyne.executions e WHERE (subject_id, scope) = (_subject_id, _scope)
        RETURNING reasonlet_id, run_number, mnemosyne.verdict_letter(e) AS letter
      ), numbered AS (
        SELECT reasonlet_id, letter, CASE
          WHEN row_number() OVER (PARTITION BY reasonlet_id ORDER BY run_number DESC NULLS LAST)
               <= ${RECENT_RUNS} THEN run_number END AS run_number
        FROM gone
      )
      SELECT *, count(*) AS runs FROM numbered GROUP BY reasonlet_id, letter, run_number
    LOOP
      run.reasonlet_id := alike.reasonlet_id;
      run.run_number := alike.run_number;
      PERFORM mnemosyne.count_run(run, alike.letter, '-', alike.runs);
      erased := erased + alike.runs;
      touched := touched || alike.reasonlet_id;
    END LOOP;
  END $$;`;

/** Whether the Reasonlet goes with the subject, whose executions and cues are gone by now. */
const BELONGS_TO_SUBJECT = sql`
  CASE WHEN NOT r.impersonal THEN r.subject_id = _subject_id
  ELSE NOT r.authored AND r.status <> 'retired'
    AND (m.runs = 0 OR (NOT m.run_by_several AND m.last_run_subject = _subject_id))
    AND NOT EXISTS (SELECT FROM mnemosyne.executions WHERE (reasonlet_id, scope) = (r.id, _scope))
    AND NOT EXISTS (SELECT FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, r.id))
  END`;

/** Leaves no trace of the subject, and none of their exact times, on a Reasonlet that stays. */
const scrubReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.scrub_reasonlet(
    _metrics mnemosyne.metrics, _subject_id text
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    oldest record;
  BEGIN
    UPDATE mnemosyne.metrics
    SET used_until = greatest(used_until, least(
      date_trunc('day', last_executed_at, 'UTC') + interval '24 hours', clock_timestamp()))
    WHERE (scope, reasonlet_id, last_run_subject)
        = (_metrics.scope, _metrics.reasonlet_id, _subject_id);
    PERFORM mnemosyne.rewind_times(
      _metrics.scope, _metrics.reasonlet_id,
      _metrics.last_run_subject = _subject_id, _metrics.last_success_subject = _subject_id);

    -- The oldest cue supplies the intent now, so its subject's erase must come here in turn.
    SELECT subject_id, intent INTO oldest FROM mnemosyne.cues
    WHERE (scope, reasonlet_id) = (_metrics.scope, _metrics.reasonlet_id) ORDER BY id LIMIT 1;
    UPDATE mnemosyne.reasonlets
    SET source = NULL, created_at = date_trunc('day', created_at, 'UTC'),
        subject_id = CASE WHEN NOT authored THEN oldest.subject_id END,
        intent = CASE WHEN authored THEN intent ELSE oldest.intent END
    WHERE (scope, id) = (_metrics.scope, _metrics.reasonlet_id)
      AND subject_id IS NOT DISTINCT FROM _subject_id;
  END $$;`;

const eraseSubjectRoutine = new Routine({
  name: 'erase_subject',
  parameters: { scope: 'text', subjectId: 'text' },
  access: 'erase',
  slow: true,
  declare: sql`
    theirs record;
    touched uuid[];
    touched_id uuid;
    m mnemosyne.metrics;
    reasonlets bigint := 0;
    executions bigint;`,
  body: sql`
    ${REQUIRE_READ_COMMITTED}
    theirs := mnemosyne.erase_executions(_scope, _subject_id);
    executions := theirs.erased;

    WITH gone AS (
      DELETE FROM mnemosyne.cues WHERE (subject_id, scope) = (_subject_id, _scope)
      RETURNING reasonlet_id
    )
    SELECT ARRAY(
      SELECT reasonlet_id FROM gone
      UNION SELECT unnest(theirs.touched)
      UNION SELECT id FROM mnemosyne.reasonlets WHERE (subject_id, scope) = (_subject_id, _scope)
      UNION SELECT reasonlet_id FROM mnemosyne.metrics
            WHERE scope = _scope AND _subject_id IN (last_run_subject, last_success_subject)
    ) INTO touched;

    FOREACH touched_id IN ARRAY array_remove(touched, NULL) LOOP
      SELECT * INTO m FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, touched_id);
      IF (SELECT ${BELONGS_TO_SUBJECT} FROM mnemosyne.reasonlets r
          WHERE (r.scope, r.id) = (_scope, touched_id)) THEN
        UPDATE mnemosyne.executions SET reasonlet_id = NULL
        WHERE (scope, reasonlet_id) = (_scope, touched_id) AND status = 'active';
        executions := executions + mnemosyne.delete_executions(_scope, ARRAY(
          SELECT ctid FROM mnemosyne.executions WHERE (reasonlet_id, scope) = (touched_id, _scope)
          FOR UPDATE));
        DELETE FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, touched_id);
        reasonlets := reasonlets + FOUND::integer;
      ELSE
        PERFORM mnemosyne.scrub_reasonlet(m, _subject_id);
      END IF;
    END LOOP;

    PERFORM mnemosyne.mark_erased(_scope, _subject_id);
    RETURN json_build_object('reasonlets', reasonlets, 'executions', executions);`,
});

export const routines = [eraseExecutions, scrubReasonlet, eraseSubjectRoutine];

export function eraseSubject(
  context: Context,
  ref: SubjectRef,
  options?: CallOptions,
): Promise<EraseReport> {
  return runErase(context, eraseSubjectRoutine, ref, options);
}
