CREATE OR REPLACE FUNCTION mnemosyne.drop_old_markers() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  old bytea[] := ARRAY(
    SELECT digest FROM mnemosyne.erasure_markers WHERE expires_at < statement_timestamp());
BEGIN
  IF old <> '{}' THEN
    old := ARRAY(
      SELECT digest FROM mnemosyne.erasure_markers
      WHERE digest = ANY (old) AND expires_at < statement_timestamp() FOR UPDATE SKIP LOCKED);
    DELETE FROM mnemosyne.erasure_markers WHERE digest = ANY (old);
  END IF;
END $$;
