CREATE OR REPLACE FUNCTION mnemosyne.apply_rules(_version integer, _dimensions integer, _model text, _scope text, _rules jsonb, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  item record;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.lock_rules(_scope);
  FOR item IN
    SELECT * FROM jsonb_to_recordset(_rules) AS given (id uuid, spec jsonb, status text)
    ORDER BY status = 'approved' NULLS FIRST
  LOOP
    IF item.status IS NULL THEN
      DELETE FROM mnemosyne.rules WHERE (scope, id) = (_scope, item.id);
      CONTINUE;
    END IF;
    INSERT INTO mnemosyne.rules (scope, id, spec, origin, status, created_at, applied)
    VALUES (_scope, item.id, item.spec, CASE WHEN item.status = 'approved' THEN 'person' ELSE 'learned' END,
            'active', statement_timestamp(), item.status)
    ON CONFLICT (scope, id) DO UPDATE
    SET spec = item.spec, status = 'active', decided_at = NULL, applied = item.status;
    IF item.status <> 'learned' THEN
      PERFORM mnemosyne.decide_on_rule(
        _scope, item.id, CASE WHEN item.status = 'approved' THEN 'active' ELSE 'retired' END);
    END IF;
  END LOOP;
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
