CREATE OR REPLACE FUNCTION mnemosyne.import_approval(_scope text, _item jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  waiting mnemosyne.reasonlets;
BEGIN
  SELECT * INTO waiting FROM mnemosyne.reasonlets
  WHERE (scope, id) = (_scope, (_item ->> 'id')::uuid) AND status::text = 'pending_review'
    AND _item ->> 'status' = 'active';
  IF NOT FOUND OR waiting.definition_key IS NOT NULL AND (
    EXISTS (
    SELECT FROM mnemosyne.definitions
    WHERE (scope, key) = (_scope, waiting.definition_key) AND applied IS DISTINCT FROM 'withdrawn') OR (
      SELECT id FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (waiting.lineage_id, _scope) AND status::text = 'active' AND inherited IS NULL LIMIT 1) IS NOT NULL
  ) THEN
    RETURN;
  END IF;
  PERFORM mnemosyne.approve_reasonlet(_scope, waiting.id);
END $$;
