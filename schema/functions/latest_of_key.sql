CREATE OR REPLACE FUNCTION mnemosyne.latest_of_key(_scope text, _key text) RETURNS uuid LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce(
    (SELECT reasonlet_id FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key)),
    (SELECT id FROM mnemosyne.reasonlets WHERE (definition_key, scope) = (_key, _scope) AND inherited
     ORDER BY version DESC LIMIT 1));
END $$;
