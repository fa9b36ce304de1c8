import { subjectRef } from '../../store/store.schemas.js';
import { Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';
import { verdictLetterOf } from '../shared/counters.js';
import { eraseReport } from './isolation.js';
import { erasedKey } from './markers.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';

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
    -- An agent's run, which has a record, is dated by its turns and may reuse its key.
    INSERT INTO mnemosyne.spent_keys (scope, key_digest)
    SELECT _scope, ${erasedKey('key_digest')} FROM mnemosyne.executions
    WHERE (subject_id, scope) = (_subject_id, _scope) AND key_digest IS NOT NULL AND record IS NULL
    ON CONFLICT DO NOTHING;

    PERFORM mnemosyne.detach_children(${PASSED_SCOPE}, VARIADIC ARRAY(
      SELECT id FROM mnemosyne.executions WHERE (subject_id, scope) = (_subject_id, _scope)));

    -- Runs that are among the recent verdicts are counted out singly, the rest together.
    FOR alike IN
      WITH gone AS (
        DELETE FROM mnemosyne.executions e WHERE (subject_id, scope) = (_subject_id, _scope)
        RETURNING reasonlet_id, run_number, ${verdictLetterOf('e')} AS letter
      ), numbered AS (
        SELECT reasonlet_id, letter, (
          SELECT gone.run_number FROM mnemosyne.metrics m
          WHERE (m.scope, m.reasonlet_id) = (_scope, gone.reasonlet_id)
            AND gone.run_number = ANY (m.recent_run_numbers)) AS run_number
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

const eraseSubjectRows = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.erase_subject_rows(
    _scope text, _subject_id text, OUT reasonlets bigint, OUT executions bigint
  ) LANGUAGE plpgsql AS $$
  DECLARE
    theirs record;
    touched uuid[];
    touched_id uuid;
  BEGIN
    PERFORM mnemosyne.erase_from_rules(_scope, _subject_id);
    theirs := mnemosyne.erase_executions(_scope, _subject_id);
    executions := theirs.erased;
    reasonlets := 0;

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
      reasonlets := reasonlets + mnemosyne.erase_from_reasonlet(_scope, touched_id, _subject_id);
    END LOOP;

    PERFORM mnemosyne.erase_from_lessons(_scope, _subject_id);
  END $$;`;

const removeSubjectRoutine = new Routine({
  name: 'remove_subject',
  parameters: { scope: 'text', subjectId: 'text' },
  returns: eraseReport,
  access: 'erase',
  slow: true,
  declare: sql`taken record;`,
  body: sql`
    PERFORM mnemosyne.require_read_committed();
    taken := mnemosyne.erase_subject_rows(_scope, _subject_id);
    PERFORM mnemosyne.mark_subject_erased(_scope, _subject_id);
    PERFORM mnemosyne.drop_held_errors(_scope);
    RETURN ${eraseReport.from('taken')};`,
});

/** It also drops old markers, from a table that all scopes share, so only the removal is delegated. */
const eraseSubjectRoutine = new Routine({
  name: 'erase_subject',
  parameters: { scope: 'text', subjectId: 'text' },
  returns: eraseReport,
  access: 'erase',
  slow: true,
  beyondScope: true,
  declare: sql`report json;`,
  body: sql`
    ${removeSubjectRoutine.callInto('report')}
    PERFORM mnemosyne.drop_old_markers();
    RETURN report;`,
});

export const routines = [
  removeSubjectRoutine,
  eraseExecutions,
  eraseSubjectRows,
  eraseSubjectRoutine,
];

export const eraseSubject = operation(subjectRef, calling(eraseSubjectRoutine));
