CREATE OR REPLACE FUNCTION mnemosyne.cancel_abandoned_runs(_scope text, _cutoff timestamptz, _size integer) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  run record;
  cancelled integer := 0;
BEGIN
  FOR run IN
    SELECT o.execution_id, coalesce(o.due_at, o.saved_at) AS ended_at
    FROM mnemosyne.open_runs o
    WHERE o.scope = _scope AND
      coalesce(o.due_at, o.saved_at) < _cutoff
      AND coalesce(o.due_at, o.saved_at + interval '24 hours') < statement_timestamp()
      AND (SELECT true FROM mnemosyne.executions WHERE (scope, id) = (_scope, o.execution_id)
           FOR NO KEY UPDATE SKIP LOCKED)
    LIMIT _size FOR UPDATE SKIP LOCKED
  LOOP
    DELETE FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, run.execution_id);
    UPDATE mnemosyne.executions
    SET status = 'cancelled', ended_at = run.ended_at, human_success = NULL
    WHERE (scope, id) = (_scope, run.execution_id);
    cancelled := cancelled + 1;
  END LOOP;
  RETURN cancelled;
END $$;
