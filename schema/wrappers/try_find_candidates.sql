CREATE OR REPLACE FUNCTION mnemosyne.try_find_candidates(_version integer, _dimensions integer, _model text, _scope text, _embedding vector, _sketch bit, _intent text, _limit integer, _min_similarity float8, _available_tools text[], _for_advice boolean, _prefetch text[], _inherited_keys text[], _graph_digests text[], _inherits_rules boolean) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  hosts_timeout text := current_setting('lock_timeout');
  answer json;
  context text;
BEGIN
  answer := mnemosyne.find_candidates(_version, _dimensions, _model, _scope, _embedding, _sketch, _intent, _limit, _min_similarity, _available_tools, _for_advice, _prefetch, _inherited_keys, _graph_digests, _inherits_rules);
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
