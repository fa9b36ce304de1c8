CREATE OR REPLACE FUNCTION mnemosyne.import_run_facts(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  run mnemosyne.run_facts := jsonb_populate_record(NULL::mnemosyne.run_facts, _item);
BEGIN
  PERFORM FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.execution_id);
  IF FOUND THEN
    INSERT INTO mnemosyne.run_facts (scope, execution_id, ended_at, trusted, facts)
    VALUES (_scope, run.execution_id, run.ended_at, run.trusted, run.facts) ON CONFLICT DO NOTHING;
  END IF;
  RETURN FOUND;
END $$;
