CREATE OR REPLACE FUNCTION mnemosyne.with_run(_m mnemosyne.metrics, _run mnemosyne.executions, _was text, _is text, _times bigint DEFAULT 1, _place integer DEFAULT 1) RETURNS mnemosyne.metrics LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  added_runs integer := -((_is IN ('-'))::integer - (_was IN ('-'))::integer);
  added_successes integer := ((_is IN ('s', 'S'))::integer - (_was IN ('s', 'S'))::integer);
BEGIN
  IF added_runs > 0 THEN
    _m := mnemosyne.with_recent_run(_m, _run.subject_id, _is, _place);
  ELSIF _run.run_number = ANY (_m.recent_run_numbers) THEN
    _m.recent_verdicts := overlay(
      _m.recent_verdicts PLACING _is FROM array_position(_m.recent_run_numbers, _run.run_number));
  END IF;
  IF added_runs > 0 AND _run.ended_at >= coalesce(_m.last_executed_at, '-infinity') THEN
    _m.last_executed_at := _run.ended_at;
    _m.last_run_subject := _run.subject_id;
  END IF;
  IF added_successes > 0 AND _run.ended_at >= coalesce(_m.last_success_at, '-infinity') THEN
    _m.last_success_at := _run.ended_at;
    _m.last_success_subject := _run.subject_id;
  END IF;

  _m.runs := _m.runs + _times * added_runs;
  _m.successes := _m.successes + _times * added_successes;
  _m.judged_runs := _m.judged_runs + _times * ((_is IN ('S', 'F'))::integer - (_was IN ('S', 'F'))::integer);
  _m.judged_successes := _m.judged_successes + _times * ((_is IN ('S'))::integer - (_was IN ('S'))::integer);
  RETURN _m;
END $$;
