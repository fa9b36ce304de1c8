CREATE OR REPLACE FUNCTION mnemosyne.merge_reasonlet(_scope text, _item jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  held_id uuid := _item ->> 'id';
  theirs mnemosyne.metrics := jsonb_populate_record(NULL::mnemosyne.metrics, _item);
  in_file bigint[] := ARRAY[
    theirs.judged_successes, theirs.judged_runs - theirs.judged_successes, theirs.successes - theirs.judged_successes,
    theirs.runs - theirs.judged_runs - theirs.successes + theirs.judged_successes];
  stored bigint[];
  counted bigint[];
  raised bigint[];
  missing bigint := theirs.runs;
  added bigint;
BEGIN
  IF _item ->> 'status' = 'retired' THEN
    PERFORM mnemosyne.retire_reasonlet(_scope, held_id, false);
  ELSE
    PERFORM mnemosyne.import_approval(_scope, _item);
  END IF;

  UPDATE mnemosyne.reasonlets
  SET name = _item ->> 'name', renamed_at = (_item ->> 'renamed_at')::timestamptz
  WHERE (scope, id) = (_scope, held_id) AND definition_key IS NULL AND status <> 'retired'
    AND (_item ->> 'renamed_at')::timestamptz > coalesce(renamed_at, '-infinity')
    AND _item ->> 'status' <> 'retired';

  PERFORM mnemosyne.merge_origins(_scope, _item);
  SELECT ARRAY[
    m.judged_successes, m.judged_runs - m.judged_successes, m.successes - m.judged_successes,
    m.runs - m.judged_runs - m.successes + m.judged_successes] INTO counted FROM mnemosyne.metrics m
  WHERE (scope, reasonlet_id) = (_scope, held_id);
  stored := mnemosyne.stored_by_verdict(_scope, held_id);

  FOR verdict IN 1 .. 4 LOOP
    raised[verdict] := greatest(counted[verdict], stored[verdict]);
    missing := missing - raised[verdict];
  END LOOP;
  -- By the total, since feedback on either side moves a run from one verdict to another.
  FOR verdict IN 1 .. 4 LOOP
    added := greatest(0, least(missing, in_file[verdict] - raised[verdict]));
    raised[verdict] := raised[verdict] + added;
    missing := missing - added;
  END LOOP;

  UPDATE mnemosyne.metrics SET
    runs = raised[1] + raised[2] + raised[3] + raised[4],
    successes = raised[1] + raised[3],
    judged_runs = raised[1] + raised[2],
    judged_successes = raised[1] + 0, -- A bare element would crash Citus 14.0.
    run_by_several = true,
    last_executed_at = greatest(last_executed_at, theirs.last_executed_at),
    last_success_at = greatest(last_success_at, theirs.last_success_at),
    last_run_subject = CASE WHEN last_executed_at >= theirs.last_executed_at
      THEN last_run_subject ELSE theirs.last_run_subject END,
    last_success_subject = CASE WHEN (theirs.last_success_at > coalesce(last_success_at, '-infinity'))
      THEN theirs.last_success_subject ELSE last_success_subject END
  WHERE (scope, reasonlet_id) = (_scope, held_id) AND raised <> counted;
  PERFORM mnemosyne.sync_dormant_cues(_scope, held_id);
END $$;
