CREATE OR REPLACE FUNCTION mnemosyne.definition_etag(_scope text, _key text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT concat(d.digest, '_', (
      SELECT CASE WHEN written.status = 'active' THEN written.id ELSE (
        SELECT id FROM mnemosyne.reasonlets
        WHERE (lineage_id, scope) = (written.lineage_id, _scope) AND status::text = 'active' LIMIT 1) END
      FROM mnemosyne.reasonlets written WHERE (written.scope, written.id) = (_scope, d.reasonlet_id)))
    FROM mnemosyne.definitions d WHERE (d.scope, d.key) = (_scope, _key));
END $$;
