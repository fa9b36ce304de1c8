CREATE OR REPLACE FUNCTION mnemosyne.collect_cues(_scope text, _lineage_id uuid, _id uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  other uuid;
BEGIN
  FOR other IN
    SELECT id FROM mnemosyne.reasonlets r
    WHERE (lineage_id, scope) = (_lineage_id, _scope) AND status::text IN ('superseded', 'retired')
      AND EXISTS (SELECT FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, r.id) OFFSET 0)
  LOOP
    PERFORM mnemosyne.hand_over_cues(_scope, other, _id),
            mnemosyne.sync_cue_visibility(_scope, other);
  END LOOP;
  PERFORM mnemosyne.lock_metrics(_scope, _id), mnemosyne.sync_cue_visibility(_scope, _id);
END $$;
