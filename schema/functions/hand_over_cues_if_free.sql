CREATE OR REPLACE FUNCTION mnemosyne.hand_over_cues_if_free(_leaving mnemosyne.reasonlets) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  successor uuid;
BEGIN
  IF _leaving.status = 'active' AND EXISTS (
    SELECT FROM mnemosyne.cues
    WHERE (scope, reasonlet_id) = (_leaving.scope, _leaving.id) AND NOT provisional
  ) THEN
    successor := mnemosyne.version_in_use(_leaving);
  END IF;
  IF successor IS NULL THEN
    RETURN true;
  END IF;

  PERFORM FROM mnemosyne.reasonlets
  WHERE (scope, id) = (_leaving.scope, successor) AND status::text = 'active'
  FOR KEY SHARE SKIP LOCKED;
  IF NOT FOUND OR NOT mnemosyne.lock_cues_if_free(_leaving.scope, successor) THEN
    RETURN false;
  END IF;
  PERFORM mnemosyne.hand_over_cues(_leaving.scope, _leaving.id, successor);
  RETURN true;
END $$;
