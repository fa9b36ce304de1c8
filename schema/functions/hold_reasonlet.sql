CREATE OR REPLACE FUNCTION mnemosyne.hold_reasonlet(_scope text, _id uuid, _field text, OUT status mnemosyne.reasonlet_status, OUT lineage_id uuid, OUT intent text, OUT definition_key text) LANGUAGE plpgsql AS $$
BEGIN
  SELECT r.status, r.lineage_id, CASE WHEN r.subject_id IS NULL OR r.authored THEN r.intent END, r.definition_key
  INTO status, lineage_id, intent, definition_key
  FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, _id) FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE EXCEPTION '%: no such procedure in this scope', _field USING ERRCODE = 'MN002';
  END IF;
END $$;
