CREATE OR REPLACE FUNCTION mnemosyne.replace_learned_rules(_version integer, _dimensions integer, _model text, _scope text, _rules jsonb, _source_ids text[], _outdated_ids text[], _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.lock_rules(_scope);
  -- An erase, or another replica's learning, has come between the read and this.
  IF (SELECT count(*) < cardinality(_source_ids) FROM mnemosyne.run_facts
      WHERE scope = _scope AND execution_id = ANY (_source_ids::uuid[])) THEN
    RETURN NULL;
  END IF;

  DELETE FROM mnemosyne.rules r WHERE scope = _scope AND (r.decided_at IS NULL AND r.applied IS NULL) AND id <> ALL (
    ARRAY(SELECT id FROM jsonb_to_recordset(_rules) AS learned (id uuid)));
  UPDATE mnemosyne.rules SET status = 'active', evidence = NULL
  WHERE (scope, applied) = (_scope, 'learned') AND decided_at IS NULL
    AND (status <> 'active' OR evidence IS NOT NULL);
  INSERT INTO mnemosyne.rules AS r (
    scope, id, spec, origin, status, evidence, terms, created_at, learned_at)
  SELECT _scope, id, spec, 'learned', status, evidence, terms,
         date_trunc('day', statement_timestamp(), 'UTC'), date_trunc('day', statement_timestamp(), 'UTC')
  FROM jsonb_to_recordset(_rules)
    AS learned (id uuid, spec jsonb, status text, evidence jsonb, terms jsonb)
  ON CONFLICT (scope, id) DO UPDATE SET
    status = CASE WHEN (r.decided_at IS NULL AND r.applied IS NULL) OR (r.decided_at IS NULL AND excluded.status = 'retired')
      THEN excluded.status ELSE r.status END,
    spec = CASE WHEN r.decided_at IS NULL THEN excluded.spec ELSE r.spec END,
    evidence = excluded.evidence, terms = excluded.terms, learned_at = excluded.learned_at;

  DELETE FROM mnemosyne.run_facts WHERE scope = _scope AND execution_id = ANY (ARRAY(
    SELECT execution_id FROM mnemosyne.run_facts
    WHERE scope = _scope AND execution_id = ANY (_outdated_ids::uuid[]) FOR UPDATE SKIP LOCKED));
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
