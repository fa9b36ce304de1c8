CREATE OR REPLACE FUNCTION mnemosyne.approve_reasonlet(_scope text, _id uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  reasonlet mnemosyne.reasonlets := mnemosyne.lock_reasonlet(_scope, _id);
BEGIN
  IF reasonlet.status = 'retired' THEN
    RAISE EXCEPTION 'a retired procedure cannot be approved' USING ERRCODE = 'MN003';
  ELSIF reasonlet.status = 'active' THEN
    RETURN;
  ELSIF reasonlet.definition_key IS NOT NULL THEN
    PERFORM mnemosyne.put_in_force(_scope, _id, reasonlet.definition_key);
    -- The name belongs to the key, as its questions do.
    UPDATE mnemosyne.reasonlets SET name = coalesce((
      SELECT r.name FROM mnemosyne.definitions d
      JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, d.reasonlet_id)
      WHERE (d.scope, d.key) = (_scope, reasonlet.definition_key)), name)
    WHERE (scope, id) = (_scope, _id);
  ELSE
    UPDATE mnemosyne.reasonlets SET status = 'active' WHERE (scope, id) = (_scope, _id);
    PERFORM mnemosyne.collect_cues(_scope, reasonlet.lineage_id, _id);
  END IF;
END $$;
