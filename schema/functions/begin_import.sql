CREATE OR REPLACE FUNCTION mnemosyne.begin_import(_version integer, _dimensions integer, _model text, _scope text, _file_model text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  pinned text := (SELECT value FROM mnemosyne.settings WHERE key = 'model');
BEGIN
  -- One import at a time, so that the second finds the first one's records and skips them. It
  -- waits without the scope's lock, which the first may need alone to carry an erase.
  PERFORM pg_advisory_xact_lock(hashtextextended('mnemosyne import ' || _scope, 0));
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF pinned <> _file_model THEN
    RAISE EXCEPTION 'the export holds vectors of "%", but the database holds vectors of "%"', _file_model, pinned USING ERRCODE = 'MN001';
  ELSIF _file_model IS NULL AND EXISTS (SELECT FROM mnemosyne.settings WHERE key = 'model_required')
  THEN
    RAISE EXCEPTION 'the export names no model, and the database has moved to vectors of "%"', pinned USING ERRCODE = 'MN001';
  END IF;
  RETURN to_json(
    current_setting('transaction_isolation') IN ('repeatable read', 'serializable') OR mnemosyne.marker_keys(_scope COLLATE "C") <> '{}'
    OR EXISTS (SELECT FROM mnemosyne.erasure_markers WHERE expires_at IS NULL));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
