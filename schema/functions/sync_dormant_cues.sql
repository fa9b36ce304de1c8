CREATE OR REPLACE FUNCTION mnemosyne.sync_dormant_cues(_scope text, _reasonlet_id uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  cue record;
  stored record;
BEGIN
  -- The lock keeps a reembed from adding a sketch meanwhile.
  FOR cue IN
    SELECT id, (provisional IS TRUE AND mnemosyne.has_never_worked(scope, reasonlet_id)) AS dormant
    FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id) FOR NO KEY UPDATE
  LOOP
    FOR stored IN
      SELECT generation FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, cue_id) = (_scope, _reasonlet_id, cue.id)
    LOOP
      UPDATE mnemosyne.cue_sketches
      SET dormant = cue.dormant, tier = CASE WHEN cue.dormant THEN least(tier, 'scanned') ELSE tier END
      WHERE (scope, generation, cue_id) = (_scope, stored.generation, cue.id)
        AND dormant <> cue.dormant;
    END LOOP;
  END LOOP;
END $$;
