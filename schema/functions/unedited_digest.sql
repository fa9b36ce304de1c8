CREATE OR REPLACE FUNCTION mnemosyne.unedited_digest(_scope text, _key text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT CASE WHEN edited IS NULL THEN digest ELSE (
      SELECT revision ->> 'digest' FROM jsonb_array_elements(revisions) revision
      WHERE NOT revision ? 'edited' LIMIT 1) END
    FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key));
END $$;
