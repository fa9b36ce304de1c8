CREATE OR REPLACE FUNCTION mnemosyne.marker_keys(_scope text) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
  keys text[] := '{}';
  next_key text := '';
BEGIN
  LOOP
    SELECT key INTO next_key FROM mnemosyne.erased_subjects
    WHERE scope = _scope AND key > next_key ORDER BY key LIMIT 1;
    EXIT WHEN NOT FOUND;
    keys := keys || next_key;
  END LOOP;
  RETURN keys;
END $$;
