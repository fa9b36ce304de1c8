CREATE OR REPLACE FUNCTION mnemosyne.try_finish_agent_run(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _ending jsonb, _reasonlet jsonb, _steps jsonb, _phrasing jsonb, _embedding vector, _sketch bit, _lessons jsonb, _revision text, _run jsonb, _facts jsonb, _trusted boolean, _age_ms float8, _began_at_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  hosts_timeout text := current_setting('lock_timeout');
  answer json;
  context text;
BEGIN
  answer := mnemosyne.finish_agent_run(_version, _dimensions, _model, _scope, _execution_id, _ending, _reasonlet, _steps, _phrasing, _embedding, _sketch, _lessons, _revision, _run, _facts, _trusted, _age_ms, _began_at_ms, _lock_timeout);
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
