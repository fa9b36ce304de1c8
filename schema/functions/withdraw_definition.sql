CREATE OR REPLACE FUNCTION mnemosyne.withdraw_definition(_scope text, _key text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  in_force uuid := (
    SELECT (
      SELECT CASE WHEN written.status = 'active' THEN written.id ELSE (
        SELECT id FROM mnemosyne.reasonlets
        WHERE (lineage_id, scope) = (written.lineage_id, _scope) AND status::text = 'active' LIMIT 1) END
      FROM mnemosyne.reasonlets written WHERE (written.scope, written.id) = (_scope, d.reasonlet_id)) FROM mnemosyne.definitions d WHERE (scope, key) = (_scope, _key));
BEGIN
  IF in_force IS NOT NULL THEN
    PERFORM mnemosyne.lock_reasonlet(_scope, in_force), mnemosyne.lock_metrics(_scope, in_force);
    UPDATE mnemosyne.reasonlets SET status = 'superseded' WHERE (scope, id) = (_scope, in_force);
    PERFORM mnemosyne.sync_cue_visibility(_scope, in_force);
  END IF;
  UPDATE mnemosyne.definitions SET applied = 'withdrawn', decided_at = statement_timestamp()
  WHERE (scope, key) = (_scope, _key);
END $$;
