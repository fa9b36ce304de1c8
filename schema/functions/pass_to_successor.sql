CREATE OR REPLACE FUNCTION mnemosyne.pass_to_successor(_leaving mnemosyne.reasonlets, _is_deleted boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  successor uuid;
BEGIN
  IF _leaving.status IN ('pending_review', 'retired') THEN
    RETURN;
  END IF;

  SELECT r.id INTO successor FROM mnemosyne.definitions d
  JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_leaving.scope, d.reasonlet_id)
  WHERE (d.scope, d.key) = (_leaving.scope, _leaving.definition_key)
    AND _leaving.status = 'active' AND r.status = 'superseded';
  IF FOUND THEN
    PERFORM mnemosyne.put_in_force(_leaving.scope, successor, _leaving.definition_key);
    RETURN;
  END IF;

  -- Goes round again if a prune deletes the successor first.
  LOOP
    -- With none in use, the cues wait on a version that may yet succeed or be approved. A
    -- tombstone keeps its own rather than give them to one that may be rejected.
    successor := coalesce(mnemosyne.version_in_use(_leaving), (
      SELECT id FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (_leaving.lineage_id, _leaving.scope) AND id <> _leaving.id
        AND status <> 'retired' AND (status <> 'pending_review' OR _is_deleted)
      ORDER BY status = 'superseded' DESC, status = 'active' DESC, version DESC LIMIT 1));
    PERFORM FROM mnemosyne.reasonlets WHERE (scope, id) = (_leaving.scope, successor)
    FOR KEY SHARE;
    EXIT WHEN FOUND OR successor IS NULL;
  END LOOP;
  PERFORM mnemosyne.hand_over_cues(_leaving.scope, _leaving.id, successor);
END $$;
