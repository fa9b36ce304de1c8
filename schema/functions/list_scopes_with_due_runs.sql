CREATE OR REPLACE FUNCTION mnemosyne.list_scopes_with_due_runs(_version integer, _dimensions integer, _model text, _source text, _limit integer) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  -- Reads all scopes.
  RETURN array_to_json(ARRAY(
    SELECT scope FROM mnemosyne.open_runs o
    WHERE due_at <= statement_timestamp() AND _source = (
      SELECT source FROM mnemosyne.executions WHERE (scope, id) = (o.scope, o.execution_id))
    GROUP BY scope ORDER BY min(due_at) LIMIT _limit));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
