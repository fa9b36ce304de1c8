CREATE OR REPLACE FUNCTION mnemosyne.read_rule_sources(_version integer, _dimensions integer, _model text, _scope text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN json_build_array(ARRAY(
    SELECT json_build_array(f.execution_id, e.subject_id, e.effective_success, f.trusted, f.facts)
    FROM mnemosyne.run_facts f, LATERAL (
      SELECT subject_id, effective_success FROM mnemosyne.executions
      WHERE (scope, id) = (_scope, f.execution_id) OFFSET 0) e
    WHERE f.scope = _scope ORDER BY f.ended_at DESC LIMIT 10000), ARRAY(
    SELECT terms::json FROM mnemosyne.rules WHERE scope = _scope AND terms IS NOT NULL), ARRAY(
    SELECT spec::json FROM mnemosyne.rules WHERE (scope, applied) = (_scope, 'learned') AND decided_at IS NULL));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
