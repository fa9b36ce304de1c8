CREATE OR REPLACE FUNCTION mnemosyne.add_revision(_scope text, _key text, _revision jsonb) RETURNS void LANGUAGE plpgsql STRICT AS $$
DECLARE
  kept jsonb := (SELECT revisions FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key));
BEGIN
  kept := to_jsonb((jsonb_build_object('at', clock_timestamp()) || _revision) || ARRAY(
    SELECT other FROM jsonb_array_elements(kept) other
    WHERE (other -> 'digest', other ? 'edited') <> (_revision -> 'digest', _revision ? 'edited')
    LIMIT 19));
  UPDATE mnemosyne.definitions SET revisions = kept WHERE (scope, key) = (_scope, _key);
END $$;
