CREATE OR REPLACE FUNCTION mnemosyne.import_spent_key(_scope text, _digest text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO mnemosyne.spent_keys (scope, key_digest)
  SELECT _scope, _digest WHERE NOT EXISTS (
    SELECT FROM mnemosyne.executions WHERE (key_digest, scope) = (_digest, _scope) AND resumable)
  ON CONFLICT DO NOTHING;
  RETURN FOUND;
END $$;
