CREATE OR REPLACE FUNCTION mnemosyne.to_metrics_row(_item jsonb) RETURNS mnemosyne.metrics LANGUAGE plpgsql STABLE AS $$
DECLARE
  m mnemosyne.metrics := jsonb_populate_record(NULL::mnemosyne.metrics, _item);
BEGIN
  m.reasonlet_id := _item ->> 'id';
  -- In format 1, the recent verdicts are those of consecutive runs.
  IF m.recent_run_numbers IS NULL THEN
    m.recent_run_numbers :=
      ARRAY(SELECT m.last_run_number - generate_series(0, length(m.recent_verdicts) - 1));
  END IF;
  IF m.runs_by_origin IS NULL AND m.last_run_number > 0 THEN
    m.runs_by_origin := jsonb_build_object('earlier', m.last_run_number);
  END IF;
  RETURN m;
END $$;
