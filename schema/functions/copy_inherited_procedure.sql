CREATE OR REPLACE FUNCTION mnemosyne.copy_inherited_procedure(_version integer, _dimensions integer, _model text, _scope text, _reasonlet jsonb, _age_ms float8, _began_at_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');
  wanted mnemosyne.reasonlets := mnemosyne.to_reasonlet_row(_scope, _reasonlet);
  copy mnemosyne.reasonlets;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  SELECT * INTO copy FROM mnemosyne.reasonlets
  WHERE (graph_digest, scope, definition_key) = (wanted.graph_digest, _scope, wanted.definition_key);
  IF copy.status = 'retired' OR (copy.status, copy.name, copy.intent)
     IS NOT DISTINCT FROM ('active', wanted.name, wanted.intent) THEN
    RETURN to_json(copy.id);
  END IF;

  PERFORM mnemosyne.refuse_if_erased(_scope, NULL, _began_at), mnemosyne.lock_all_lineages(_scope);
  SELECT * INTO copy FROM mnemosyne.reasonlets
  WHERE (graph_digest, scope, definition_key) = (wanted.graph_digest, _scope, wanted.definition_key);
  wanted.parent_id := mnemosyne.latest_of_key(_scope, wanted.definition_key);
  wanted.lineage_id := coalesce(
    (SELECT lineage_id FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, wanted.parent_id)),
    wanted.id);
  IF copy.status = 'retired' OR EXISTS (
    SELECT FROM mnemosyne.definitions
    WHERE (scope, key) = (_scope, wanted.definition_key) AND applied IS DISTINCT FROM 'withdrawn')
     OR (
       SELECT id FROM mnemosyne.reasonlets
       WHERE (lineage_id, scope) = (wanted.lineage_id, _scope) AND status::text = 'active' AND inherited IS NULL LIMIT 1) IS NOT NULL THEN
    RETURN to_json(copy.id);
  END IF;

  -- Goes round again when a concurrent capture took the graph or the version number.
  WHILE copy.id IS NULL LOOP
    wanted.created_at := statement_timestamp();
    SELECT coalesce(max(version) + 1, 0) INTO wanted.version FROM mnemosyne.reasonlets
    WHERE (lineage_id, scope) = (wanted.lineage_id, _scope);
    IF mnemosyne.insert_reasonlets(ARRAY[wanted], ARRAY[mnemosyne.no_runs(wanted.id)]) = 0 THEN
      wanted.id := gen_random_uuid();
    END IF;
    SELECT * INTO copy FROM mnemosyne.reasonlets
    WHERE (graph_digest, scope, definition_key) = (wanted.graph_digest, _scope, wanted.definition_key);
  END LOOP;

  -- A key that the scope's own playbook has given up is the parent's again.
  DELETE FROM mnemosyne.definitions WHERE (scope, key) = (_scope, wanted.definition_key);
  PERFORM mnemosyne.put_in_force(_scope, copy.id, wanted.definition_key);
  UPDATE mnemosyne.reasonlets
  SET authored = true, impersonal = true, inherited = true, name = wanted.name, intent = wanted.intent,
      source = NULL, run_id = NULL, tags = NULL
  WHERE (scope, id) = (_scope, copy.id);
  RETURN to_json(copy.id);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
