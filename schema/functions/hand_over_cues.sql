CREATE OR REPLACE FUNCTION mnemosyne.hand_over_cues(_scope text, _from uuid, _to uuid) RETURNS void LANGUAGE plpgsql STRICT AS $$
DECLARE
  moving bigint[];
BEGIN
  PERFORM mnemosyne.lock_metrics(_scope, _from), mnemosyne.lock_metrics(_scope, _to);
  WITH locked AS (
    UPDATE mnemosyne.cues SET turn = NULL
    WHERE (scope, reasonlet_id) = (_scope, _from) AND NOT provisional RETURNING id
  )
  SELECT array_agg(id) INTO moving FROM locked;
  IF moving IS NOT NULL THEN
    PERFORM mnemosyne.move_cues(_scope, _from, _to, moving);
    PERFORM mnemosyne.trim_cues(_scope, _to, 0), mnemosyne.sync_cue_visibility(_scope, _to);
  END IF;
END $$;
