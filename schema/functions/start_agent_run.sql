CREATE OR REPLACE FUNCTION mnemosyne.start_agent_run(_scope text, _run jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
BEGIN
  -- In one snapshot, since the insert would wait for a prune and then find the key free.
  IF EXISTS (SELECT FROM mnemosyne.executions WHERE (key_digest, scope) = (run.key_digest, _scope))
     OR
       EXISTS (SELECT FROM mnemosyne.spent_keys WHERE (scope, key_digest) = (_scope, run.key_digest)) THEN
    RETURN false;
  END IF;
  -- A run that was given up as idle may end after all, and must not count twice.
  PERFORM FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.id) AND status = 'cancelled'
  FOR UPDATE;
  IF FOUND THEN
    PERFORM mnemosyne.detach_children(_scope, run.id);
    DELETE FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.id);
  END IF;
  run.status := 'active';
  run.started_at := least(run.started_at, clock_timestamp());
  RETURN mnemosyne.insert_executions(run) = 1;
END $$;
