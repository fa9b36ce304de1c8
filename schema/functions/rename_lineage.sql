CREATE OR REPLACE FUNCTION mnemosyne.rename_lineage(_version integer, _dimensions integer, _model text, _scope text, _reasonlet_id uuid, _name text, _expected jsonb, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  reasonlet mnemosyne.reasonlets;
  renamed timestamptz;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  reasonlet := mnemosyne.lock_reasonlet(_scope, _reasonlet_id);
  IF reasonlet.definition_key IS NOT NULL THEN
    RAISE EXCEPTION 'a defined procedure takes its name from define' USING ERRCODE = 'MN003';
  ELSIF reasonlet.status = 'retired' THEN
    RAISE EXCEPTION 'a retired procedure cannot be renamed' USING ERRCODE = 'MN003';
  ELSIF reasonlet.name <> _expected ->> 'name' THEN
    RAISE EXCEPTION 'the name has changed since it was read' USING ERRCODE = 'MN007';
  END IF;

  renamed := clock_timestamp();
  UPDATE mnemosyne.reasonlets SET name = _name, renamed_at = renamed
  WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope) AND status <> 'retired';
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
