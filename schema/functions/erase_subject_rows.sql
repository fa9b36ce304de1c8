CREATE OR REPLACE FUNCTION mnemosyne.erase_subject_rows(_scope text, _subject_id text, OUT reasonlets bigint, OUT executions bigint) LANGUAGE plpgsql AS $$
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
END $$;
