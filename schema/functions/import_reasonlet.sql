CREATE OR REPLACE FUNCTION mnemosyne.import_reasonlet(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  reasonlet mnemosyne.reasonlets := mnemosyne.to_reasonlet_row(_scope, _item);
  held_key text;
BEGIN
  -- Later lines refer to it, so a prune must not take it meanwhile. The merge at the end may
  -- change its status, and the locks for that come before any that those lines take.
  IF EXISTS (SELECT FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, reasonlet.id)) THEN
    PERFORM mnemosyne.lock_all_lineages(_scope);
    PERFORM FROM mnemosyne.reasonlets
    WHERE (scope, id) = (_scope, reasonlet.id) AND (reasonlet.status = 'retired'
      OR (reasonlet.status = 'active' AND status::text = 'pending_review')) FOR UPDATE;
    PERFORM FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, reasonlet.id) FOR KEY SHARE;
    IF FOUND THEN
      RETURN false;
    END IF;
  END IF;

  -- A new version of a procedure that is defined here is not in force until a definition says so.
  IF reasonlet.version > 0 THEN
    SELECT key INTO held_key FROM mnemosyne.definitions WHERE (scope, key) = (_scope, (
      SELECT definition_key FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope) ORDER BY version LIMIT 1));
  END IF;
  IF held_key IS NOT NULL AND reasonlet.status = 'active' THEN
    reasonlet.status := CASE WHEN reasonlet.authored THEN 'superseded' ELSE 'pending_review' END;
  END IF;
  reasonlet.definition_key := coalesce(held_key, reasonlet.definition_key);

  IF mnemosyne.insert_reasonlets(ARRAY[reasonlet], ARRAY[mnemosyne.to_metrics_row(_item)]) = 0 THEN
    RAISE unique_violation;
  END IF;
  RETURN true;
END $$;
