CREATE OR REPLACE FUNCTION mnemosyne.version_in_use(_leaving mnemosyne.reasonlets) RETURNS uuid LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT id FROM mnemosyne.reasonlets r
    WHERE (lineage_id, scope) = (_leaving.lineage_id, _leaving.scope) AND id <> _leaving.id
      AND status = 'active' AND (definition_key IS NOT NULL OR (
        SELECT successes > 0 FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_leaving.scope, r.id)))
    ORDER BY version DESC LIMIT 1);
END $$;
