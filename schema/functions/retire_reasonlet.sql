CREATE OR REPLACE FUNCTION mnemosyne.retire_reasonlet(_scope text, _id uuid, _rejecting boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  reasonlet mnemosyne.reasonlets := mnemosyne.lock_reasonlet(_scope, _id);
BEGIN
  IF reasonlet.status = 'retired' THEN
    RETURN;
  ELSIF reasonlet.status <> 'pending_review' AND _rejecting THEN
    RAISE EXCEPTION 'the procedure is not waiting for review; retire it instead' USING ERRCODE = 'MN003';
  ELSIF EXISTS (
    SELECT FROM mnemosyne.executions
    WHERE (scope, reasonlet_id) = (_scope, _id) AND status = 'active'
  ) THEN
    RAISE EXCEPTION 'an unfinished run still needs this procedure' USING ERRCODE = 'MN003';
  END IF;

  PERFORM mnemosyne.pass_to_successor(reasonlet, false), mnemosyne.lock_metrics(_scope, _id);
  UPDATE mnemosyne.reasonlets SET status = 'retired' WHERE (scope, id) = (_scope, _id);

  -- Cues with no successor yet are kept for the version that a person may put in its place.
  DELETE FROM mnemosyne.cues
  WHERE (scope, reasonlet_id) = (_scope, _id) AND (
    provisional OR reasonlet.status = 'pending_review'
    OR (reasonlet.definition_key IS NULL AND NOT EXISTS (
      SELECT FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope) AND status::text = 'pending_review')));
  PERFORM mnemosyne.sync_cue_visibility(_scope, _id);
END $$;
