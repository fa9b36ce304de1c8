CREATE OR REPLACE FUNCTION mnemosyne.claim_agent_runs(_version integer, _dimensions integer, _model text, _scope text, _source text, _lease_ms float8, _limit integer) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  until timestamptz := clock_timestamp() + _lease_ms * interval '1 millisecond';
  due record;
  claimed json[] := '{}';
BEGIN
  FOR due IN
    SELECT scope, execution_id, saved_at FROM mnemosyne.open_runs o
    WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND due_at <= statement_timestamp()
      AND _source = (
        SELECT source FROM mnemosyne.executions WHERE (scope, id) = (_scope, o.execution_id))
    ORDER BY due_at LIMIT _limit FOR NO KEY UPDATE SKIP LOCKED
  LOOP
    UPDATE mnemosyne.open_runs SET due_at = until
    WHERE (scope, execution_id) = (due.scope, due.execution_id);
    claimed := claimed || json_build_array(due.scope, due.execution_id, date_part('epoch', due.saved_at) * 1000);
  END LOOP;
  RETURN array_to_json(claimed);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
SET enable_sort = off;
