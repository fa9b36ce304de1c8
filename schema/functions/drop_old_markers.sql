CREATE OR REPLACE FUNCTION mnemosyne.drop_old_markers() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM mnemosyne.erasure_markers WHERE digest = ANY (ARRAY(
    SELECT digest FROM mnemosyne.erasure_markers
    WHERE expires_at < statement_timestamp() FOR UPDATE SKIP LOCKED));
END $$;
