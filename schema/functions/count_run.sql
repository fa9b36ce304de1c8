CREATE OR REPLACE FUNCTION mnemosyne.count_run(_run mnemosyne.executions, _was text, _is text, _times bigint DEFAULT 1) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  is_new boolean := _was = '-' AND _is <> '-';
  place integer := 1;
  before mnemosyne.metrics;
  after mnemosyne.metrics;
BEGIN
  SELECT * INTO before FROM mnemosyne.metrics
  WHERE (scope, reasonlet_id) = (_run.scope, _run.reasonlet_id) FOR NO KEY UPDATE;
  -- Only a run from a log or an export has ended before the statement that counts it.
  IF is_new AND _run.ended_at < statement_timestamp() AND _run.ended_at < before.last_executed_at THEN
    place := mnemosyne.place_among_recent(_run, before.recent_run_numbers);
  END IF;
  after := mnemosyne.with_run(before, _run, _was, _is, _times, place);
  IF is_new AND after.run_by_several AND _run.subject_id IS NOT NULL THEN
    after := mnemosyne.without_surplus_runs(after, _run.subject_id);
  END IF;
  UPDATE mnemosyne.metrics
  SET (runs, successes, judged_runs, judged_successes, last_executed_at, last_success_at, last_run_number, runs_by_origin, recent_verdicts, recent_run_numbers, has_surplus_runs, last_run_subject, last_success_subject, run_by_several, used_until) = (after.runs, after.successes, after.judged_runs, after.judged_successes, after.last_executed_at, after.last_success_at, after.last_run_number, after.runs_by_origin, after.recent_verdicts, after.recent_run_numbers, after.has_surplus_runs, after.last_run_subject, after.last_success_subject, after.run_by_several, after.used_until)
  WHERE (scope, reasonlet_id) = (_run.scope, _run.reasonlet_id);

  IF before.runs > 0 AND (before.successes = 0) <> (after.successes = 0) THEN
    PERFORM mnemosyne.sync_dormant_cues(_run.scope, _run.reasonlet_id);
  END IF;
  IF after.runs < before.runs OR after.successes < before.successes THEN
    PERFORM mnemosyne.rewind_times(
      _run.scope, _run.reasonlet_id,
      after.runs < before.runs AND after.last_executed_at = _run.ended_at,
      after.successes < before.successes AND after.last_success_at = _run.ended_at);
  END IF;
  RETURN after.last_run_number;
END $$;
