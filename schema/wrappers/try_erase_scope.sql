CREATE OR REPLACE FUNCTION mnemosyne.try_erase_scope(_version integer, _dimensions integer, _model text, _scope text, _lock_timeout text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  hosts_timeout text := current_setting('lock_timeout');
  answer json;
  context text;
BEGIN
  answer := mnemosyne.erase_scope(_version, _dimensions, _model, _scope, _lock_timeout);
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
