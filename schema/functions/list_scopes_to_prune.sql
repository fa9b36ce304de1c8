CREATE OR REPLACE FUNCTION mnemosyne.list_scopes_to_prune(_version integer, _dimensions integer, _model text, _leftovers_ended_before timestamptz, _executions_ended_before timestamptz, _cues_created_before timestamptz, _reasonlets_unused_since timestamptz) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  -- Reads all scopes.
  RETURN array_to_json(ARRAY(
    SELECT DISTINCT scope FROM mnemosyne.open_runs t WHERE
      coalesce(t.due_at, t.saved_at) < greatest(_leftovers_ended_before, _executions_ended_before)
      AND coalesce(t.due_at, t.saved_at + interval '24 hours') < statement_timestamp()
    UNION
    SELECT DISTINCT scope FROM mnemosyne.executions t WHERE (t.has_leftovers AND t.status <> 'active' AND t.ended_at IS NOT NULL AND t.ended_at < _leftovers_ended_before)
      OR (t.status <> 'active' AND t.ended_at IS NOT NULL AND t.ended_at < _executions_ended_before)
    UNION
    SELECT DISTINCT scope FROM mnemosyne.cues t WHERE t.definition_key IS NULL AND t.created_at < _cues_created_before
    UNION
    SELECT DISTINCT scope FROM mnemosyne.reasonlets t WHERE NOT t.authored AND t.created_at < _reasonlets_unused_since
    UNION
    SELECT DISTINCT scope FROM mnemosyne.lesson_reports t WHERE t.seen_at < _cues_created_before
    UNION
    SELECT DISTINCT scope FROM mnemosyne.run_facts t WHERE t.ended_at < _cues_created_before
    UNION
    SELECT DISTINCT scope FROM mnemosyne.rules t WHERE (t.decided_at IS NULL AND t.applied IS NULL) AND t.learned_at < date_trunc('day', _cues_created_before, 'UTC')
    ORDER BY scope));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_custom_plan
SET enable_seqscan = on
SET enable_bitmapscan = off
SET jit = off;
