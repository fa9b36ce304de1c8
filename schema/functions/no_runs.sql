CREATE OR REPLACE FUNCTION mnemosyne.no_runs(_reasonlet_id uuid) RETURNS mnemosyne.metrics LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  m mnemosyne.metrics;
BEGIN
  m.reasonlet_id := _reasonlet_id;
  m.runs := 0;
  m.successes := 0;
  m.judged_runs := 0;
  m.judged_successes := 0;
  m.last_run_number := 0;
  m.recent_verdicts := '';
  m.recent_run_numbers := '{}';
  m.has_surplus_runs := false;
  m.run_by_several := false;
  RETURN m;
END $$;
