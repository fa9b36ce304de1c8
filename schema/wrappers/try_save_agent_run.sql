CREATE OR REPLACE FUNCTION mnemosyne.try_save_agent_run(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _revision text, _run jsonb, _ending text, _due_in_ms float8, _turn_ids text[], _changed_turns jsonb, _lessons jsonb, _age_ms float8, _began_at_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  hosts_timeout text := current_setting('lock_timeout');
  answer json;
  context text;
BEGIN
  answer := mnemosyne.save_agent_run(_version, _dimensions, _model, _scope, _execution_id, _revision, _run, _ending, _due_in_ms, _turn_ids, _changed_turns, _lessons, _age_ms, _began_at_ms, _lock_timeout);
  PERFORM set_config('lock_timeout', hosts_timeout, true);
  RETURN answer;
EXCEPTION WHEN OTHERS OR query_canceled THEN
  IF SQLSTATE NOT LIKE 'MN%' THEN
    GET STACKED DIAGNOSTICS context = PG_EXCEPTION_CONTEXT;
    RAISE LOG 'mnemosyne: % (%)', SQLERRM, SQLSTATE USING DETAIL = context;
  END IF;
  RETURN json_build_object('mnemosyne_failure', json_build_object('code', SQLSTATE, 'message', SQLERRM));
END $$
SET search_path = pg_catalog, public, pg_temp;
