CREATE OR REPLACE FUNCTION mnemosyne.import_reasonlet(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  reasonlet mnemosyne.reasonlets := mnemosyne.to_reasonlet_row(_scope, _item);
  metrics mnemosyne.metrics := mnemosyne.to_metrics_row(_item);
  held_status text := (
    SELECT status FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, reasonlet.id));
  held_key text;
BEGIN
  -- Later lines refer to it, so a prune must not take it meanwhile. The merge at the end may
  -- change its status, and the locks for that come before any that those lines take.
  IF held_status IS NOT NULL THEN
    PERFORM mnemosyne.lock_all_lineages(_scope);
    IF reasonlet.status = 'retired' OR (reasonlet.status = 'active' AND held_status = 'pending_review') THEN
      PERFORM FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, reasonlet.id) FOR UPDATE;
    ELSE
      PERFORM FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, reasonlet.id) FOR KEY SHARE;
    END IF;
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
  IF held_key IS NOT NULL THEN
    reasonlet.inherited := NULL;
  ELSIF reasonlet.version > 0 THEN
    -- An inherited one has no definition here. Its next run puts the parent's version in force.
    SELECT definition_key INTO held_key FROM mnemosyne.reasonlets
    WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope) AND status::text = 'active'
      AND definition_key IS NOT NULL AND EXISTS (
        SELECT FROM mnemosyne.reasonlets
        WHERE (definition_key, scope) = (reasonlet.definition_key, _scope) AND inherited);
  END IF;
  IF held_key IS NOT NULL AND reasonlet.status = 'active' THEN
    reasonlet.status := CASE WHEN reasonlet.authored THEN 'superseded' ELSE 'pending_review' END;
  END IF;
  reasonlet.definition_key := coalesce(held_key, reasonlet.definition_key);

  IF mnemosyne.insert_reasonlets(ARRAY[reasonlet], ARRAY[metrics]) = 1 THEN
    IF held_key IS NOT NULL THEN
      PERFORM mnemosyne.import_approval(_scope, _item);
    END IF;
    RETURN true;
  END IF;

  -- Its graph or version may have been taken since an erase deleted it here. It gets ones that
  -- nothing has, and the import fails if it is still there once the stand-ins are erased.
  reasonlet.graph_digest := reasonlet.id;
  reasonlet.version := -1 - reasonlet.version;
  IF NOT _item ? 'left_out' OR mnemosyne.insert_reasonlets(ARRAY[reasonlet], ARRAY[metrics]) = 0 THEN
    RAISE unique_violation;
  END IF;
  RETURN true;
END $$;
