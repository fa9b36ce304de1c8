CREATE OR REPLACE FUNCTION mnemosyne.definition_history(_version integer, _dimensions integer, _model text, _scope text, _key text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  history json;
BEGIN
  SELECT json_build_array(mnemosyne.definition_etag(_scope COLLATE "C", _key), mnemosyne.current_revision(_scope COLLATE "C", _key), (
    SELECT graph FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, (
      SELECT CASE WHEN written.status = 'active' THEN written.id ELSE (
        SELECT id FROM mnemosyne.reasonlets
        WHERE (lineage_id, scope) = (written.lineage_id, _scope) AND status::text = 'active' LIMIT 1) END
      FROM mnemosyne.reasonlets written WHERE (written.scope, written.id) = (_scope, d.reasonlet_id)))), coalesce(d.revisions, '[]')) INTO history
  FROM mnemosyne.definitions d WHERE (d.scope, d.key) = (_scope, _key);
  IF NOT FOUND THEN
    RAISE EXCEPTION 'key: no such definition in this scope' USING ERRCODE = 'MN002';
  END IF;
  RETURN history;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
