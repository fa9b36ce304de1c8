CREATE OR REPLACE FUNCTION mnemosyne.as_finished_run(_run mnemosyne.executions) RETURNS mnemosyne.executions LANGUAGE plpgsql AS $$
BEGIN
  _run.id := gen_random_uuid();
  _run.status := 'completed';
  _run.ended_at := clock_timestamp();
  _run.started_at := _run.ended_at;
  RETURN _run;
END $$;
