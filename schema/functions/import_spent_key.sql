CREATE OR REPLACE FUNCTION mnemosyne.import_spent_key(_scope text, _digest text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (
    SELECT FROM mnemosyne.executions WHERE (key_digest, scope) = (_digest, _scope) AND resumable
  ) THEN
    RETURN false;
  END IF;
  INSERT INTO mnemosyne.spent_keys (scope, key_digest) VALUES (_scope, _digest)
  ON CONFLICT DO NOTHING;
  RETURN FOUND;
END $$;
