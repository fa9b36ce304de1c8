CREATE OR REPLACE FUNCTION mnemosyne.marker_key(_scope text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT encode(sha256(convert_to(concat('marker ', _scope, ' ', value), 'UTF8')), 'hex')
    FROM mnemosyne.settings WHERE key = 'sealing_secret');
END $$;
