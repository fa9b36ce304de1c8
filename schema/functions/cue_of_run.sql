CREATE OR REPLACE FUNCTION mnemosyne.cue_of_run(_run mnemosyne.executions, _phrasing jsonb) RETURNS mnemosyne.cues LANGUAGE plpgsql STABLE AS $$
DECLARE
  cue mnemosyne.cues := jsonb_populate_record(NULL::mnemosyne.cues, _phrasing);
BEGIN
  cue.scope := _run.scope;
  cue.reasonlet_id := _run.reasonlet_id;
  cue.execution_id := _run.id;
  cue.subject_id := _run.subject_id;
  cue.created_at := _run.ended_at;
  cue.provisional := mnemosyne.verdict_letter(_run) IN ('f', 'F');
  IF cue.provisional AND cue.turn IS NOT NULL THEN
    -- Its other turns are not stored, so where it went back to the user is unknown.
    cue.turn := ARRAY[0, cue.turn[2]];
  END IF;
  RETURN cue;
END $$;
