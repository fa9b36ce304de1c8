CREATE OR REPLACE FUNCTION mnemosyne.lock_agent_run(_scope text, _id uuid, _revision text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM mnemosyne.executions
  WHERE (scope, id) = (_scope, _id) AND status = 'active' FOR NO KEY UPDATE;
  RETURN FOUND AND (_revision IS NULL OR _revision = coalesce((
    SELECT extract(epoch FROM o.saved_at)::text FROM mnemosyne.open_runs o
    WHERE (scope, execution_id) = (_scope, _id)), ''));
END $$;
