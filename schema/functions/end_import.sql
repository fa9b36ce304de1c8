CREATE OR REPLACE FUNCTION mnemosyne.end_import(_version integer, _dimensions integer, _model text, _scope text, _line integer, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  culprit uuid;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  SELECT id INTO culprit FROM mnemosyne.executions e
  WHERE scope = _scope AND status = 'active' AND coalesce(
    (SELECT true FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)),
    (SELECT true FROM mnemosyne.turns WHERE (scope, execution_id) = (_scope, e.id) LIMIT 1)) IS NULL;
  IF FOUND THEN
    RAISE EXCEPTION 'line %: the active run % has no position or turn', _line, culprit USING ERRCODE = 'MN001';
  END IF;

  SELECT reasonlet_id INTO culprit FROM mnemosyne.metrics m
  WHERE scope = _scope AND (
    SELECT bool_or(stored > counted) FROM unnest(
      mnemosyne.stored_by_verdict(_scope COLLATE "C", m.reasonlet_id), ARRAY[
        m.judged_successes, m.judged_runs - m.judged_successes, m.successes - m.judged_successes,
        m.runs - m.judged_runs - m.successes + m.judged_successes]
    ) runs (stored, counted));
  IF FOUND THEN
    RAISE EXCEPTION 'line %: the procedure % counts fewer runs than it has', _line, culprit USING ERRCODE = 'MN001';
  END IF;
  PERFORM mnemosyne.drop_held_errors(_scope);
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
