CREATE OR REPLACE FUNCTION mnemosyne.import_open_run(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  run mnemosyne.open_runs := jsonb_populate_record(NULL::mnemosyne.open_runs, _item);
BEGIN
  PERFORM mnemosyne.require_open_execution(_scope, _item);
  DELETE FROM mnemosyne.open_runs
  WHERE (scope, execution_id) = (_scope, run.execution_id) AND saved_at < run.saved_at;
  INSERT INTO mnemosyne.open_runs (scope, execution_id, saved_at, due_at, ending)
  VALUES (_scope, run.execution_id, run.saved_at, run.due_at, run.ending) ON CONFLICT DO NOTHING;
  RETURN FOUND;
END $$;
