CREATE OR REPLACE FUNCTION mnemosyne.install_definition(_scope text, _key text, _id uuid, _digest text, _name text, _intent text, _instructions text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  lineage uuid := (mnemosyne.lock_reasonlet(_scope, _id)).lineage_id;
BEGIN
  PERFORM mnemosyne.add_revision(_scope COLLATE "C", _key, mnemosyne.current_revision(_scope COLLATE "C", _key))
  FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key) AND digest <> _digest;

  -- If the graph was learned first, it now stops being the data of whoever supplied it.
  UPDATE mnemosyne.reasonlets
  SET authored = true, impersonal = true, name = _name, intent = _intent,
      source = NULL, run_id = NULL, tags = NULL
  WHERE (scope, id) = (_scope, _id);

  UPDATE mnemosyne.reasonlets SET inherited = NULL
  WHERE (definition_key, scope) = (_key, _scope) AND inherited;

  INSERT INTO mnemosyne.definitions (scope, key, reasonlet_id, digest, decided_at, instructions)
  VALUES (_scope, _key, _id, _digest, clock_timestamp(), _instructions)
  ON CONFLICT (scope, key) DO UPDATE
  SET reasonlet_id = _id, digest = _digest, instructions = _instructions;
  PERFORM mnemosyne.put_in_force(_scope, _id, _key);

  DELETE FROM mnemosyne.cues
  WHERE scope = _scope AND definition_key = _key AND reasonlet_id = ANY (ARRAY(
    SELECT id FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (lineage, _scope)));
  PERFORM mnemosyne.trim_cues(_scope, _id, 0);
END $$;
