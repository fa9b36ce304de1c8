CREATE OR REPLACE FUNCTION mnemosyne.sync_cue_visibility(_scope text, _reasonlet_id uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  new_tier mnemosyne.search_tier :=
    CASE WHEN status <> 'active' THEN 'hidden'
         WHEN false THEN 'indexed' ELSE 'scanned' END::mnemosyne.search_tier
    FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id);
  cue record;
BEGIN
  FOR cue IN
    SELECT generation, cue_id FROM mnemosyne.cue_vectors
    WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id)
  LOOP
    UPDATE mnemosyne.cue_sketches SET tier = new_tier
    WHERE (scope, generation, cue_id) = (_scope, cue.generation, cue.cue_id)
      AND (tier = 'hidden') <> (new_tier = 'hidden');
  END LOOP;
END $$;
