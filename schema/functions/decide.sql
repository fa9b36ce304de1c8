CREATE OR REPLACE FUNCTION mnemosyne.decide(_version integer, _dimensions integer, _model text, _scope text, _reasonlet_id uuid, _decision text, _expected jsonb, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  reasonlet mnemosyne.reasonlets;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF _expected IS NOT NULL THEN
    reasonlet := mnemosyne.lock_reasonlet(_scope, _reasonlet_id);
    IF reasonlet.status::text <> _expected ->> 'status' OR _expected ->> 'inForceId' IS DISTINCT FROM (
      SELECT id::text FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope)
        AND definition_key IS NOT NULL AND status = 'active'
    ) THEN
      RAISE EXCEPTION 'the procedure has changed since it was read' USING ERRCODE = 'MN007';
    END IF;
  END IF;
  IF _decision = 'approve' THEN
    PERFORM mnemosyne.approve_reasonlet(_scope, _reasonlet_id);
  ELSE
    PERFORM mnemosyne.retire_reasonlet(_scope, _reasonlet_id, _decision = 'reject');
  END IF;
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
