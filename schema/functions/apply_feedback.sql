CREATE OR REPLACE FUNCTION mnemosyne.apply_feedback(_scope text, _execution_id uuid, _worked boolean, _utility float8, _correctness float8, _reusability float8, _comment text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  run mnemosyne.executions := mnemosyne.lock_execution(_scope, _execution_id);
  was text := mnemosyne.verdict_letter(run);
  -- An agent's task, for example. What is said of it counts when it ends.
  is_early boolean := run.status = 'active' AND run.reasonlet_id IS NULL;
  taught text;
BEGIN
  IF was = '-' AND NOT is_early THEN
    RAISE EXCEPTION 'the run is %, so it has no outcome to judge', run.status USING ERRCODE = 'MN003';
  END IF;

  IF NOT _worked THEN
    -- A failure withdraws the run's cue, but whoever looks into it needs the question.
    SELECT question INTO taught FROM mnemosyne.cues
    WHERE (execution_id, scope) = (_execution_id, _scope) ORDER BY id LIMIT 1;
  END IF;

  run.human_success := coalesce(_worked, run.human_success);
  UPDATE mnemosyne.executions SET
    human_success = run.human_success,
    utility = coalesce(_utility, utility),
    correctness = coalesce(_correctness, correctness),
    reusability = coalesce(_reusability, reusability),
    comment = coalesce(_comment, comment),
    question = coalesce(question, taught),
    has_leftovers = has_leftovers OR taught IS NOT NULL
  WHERE (scope, id) = (_scope, _execution_id);

  IF is_early AND _worked IS NOT NULL THEN
    -- An agent's run that has ended may be waiting for just this verdict.
    UPDATE mnemosyne.open_runs SET due_at = statement_timestamp()
    WHERE (scope, execution_id) = (_scope, _execution_id) AND ending IS NOT NULL;
  ELSIF mnemosyne.verdict_letter(run) <> was AND NOT is_early THEN
    PERFORM mnemosyne.count_run(run, was, mnemosyne.verdict_letter(run));
    IF _worked <> (was IN ('s', 'S')) THEN
      PERFORM mnemosyne.revise_cue(run, _worked);
      PERFORM mnemosyne.revise_lesson_reports(run, _worked);
    END IF;
  END IF;
END $$;
