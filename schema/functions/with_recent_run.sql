CREATE OR REPLACE FUNCTION mnemosyne.with_recent_run(_m mnemosyne.metrics, _subject_id text, _letter text, _place integer) RETURNS mnemosyne.metrics LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF NOT _m.run_by_several AND _m.last_run_subject IS DISTINCT FROM _subject_id THEN
    _m.run_by_several := _m.runs > 0;
    -- All runs so far are one named subject's.
    IF _m.last_run_subject IS NOT NULL THEN
      _m.has_surplus_runs := _m.has_surplus_runs OR _m.runs > 3;
      _m.recent_verdicts := left(_m.recent_verdicts, 3);
      _m.recent_run_numbers := _m.recent_run_numbers[:3];
    END IF;
  END IF;

  _m.last_run_number := _m.last_run_number + 1;
  _m.recent_verdicts :=
    left(overlay(_m.recent_verdicts PLACING _letter FROM _place FOR 0), 20);
  _m.recent_run_numbers := (
    _m.recent_run_numbers[:_place - 1] || _m.last_run_number || _m.recent_run_numbers[_place:]
  )[:20];
  RETURN _m;
END $$;
