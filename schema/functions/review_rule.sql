CREATE OR REPLACE FUNCTION mnemosyne.review_rule(_version integer, _dimensions integer, _model text, _scope text, _rule_id uuid, _status text, _expected jsonb, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  was text;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.lock_rules(_scope);
  SELECT status INTO was FROM mnemosyne.rules WHERE (scope, id) = (_scope, _rule_id) FOR UPDATE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'ruleId: no such rule in this scope' USING ERRCODE = 'MN002';
  ELSIF was <> _expected ->> 'status' THEN
    RAISE EXCEPTION 'the rule has changed since it was read' USING ERRCODE = 'MN007';
  END IF;
  PERFORM mnemosyne.decide_on_rule(_scope, _rule_id, _status);
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
