CREATE OR REPLACE FUNCTION mnemosyne.find_or_create_reasonlet(_new mnemosyne.reasonlets, _generation integer, _embedding vector, OUT kind text, OUT id uuid, OUT version integer, OUT status mnemosyne.reasonlet_status, OUT intent text) LANGUAGE plpgsql AS $$
DECLARE
  parent_lineage uuid;
  parent_key text;
  created mnemosyne.reasonlets;
BEGIN
  LOOP
    -- Not locked yet: holding two versions at once could deadlock with a change of status.
    IF _new.parent_id IS NOT NULL THEN
      SELECT r.lineage_id, r.definition_key INTO parent_lineage, parent_key
      FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_new.scope, _new.parent_id);
      IF NOT FOUND THEN
        RAISE EXCEPTION 'parentId: no such procedure in this scope' USING ERRCODE = 'MN002';
      END IF;
    END IF;

    SELECT 'execution_only', r.id, r.version, r.status, CASE WHEN r.subject_id IS NULL OR r.authored THEN r.intent END
    INTO kind, id, version, status, intent
    FROM mnemosyne.reasonlets r
    WHERE (r.graph_digest, r.scope) = (_new.graph_digest, _new.scope)
      AND (parent_key IS NULL OR r.lineage_id = parent_lineage
           OR r.status = CASE WHEN r.definition_key IS NULL THEN 'retired' ELSE 'active' END
                         ::mnemosyne.reasonlet_status)
    ORDER BY CASE
      WHEN r.lineage_id = parent_lineage THEN -2
      WHEN r.definition_key IS NULL THEN 3
      WHEN r.status <> 'active' THEN 4
      ELSE coalesce(mnemosyne.distance_to_cues(r.scope, r.id, _generation, _embedding), 2) END
    LIMIT 1 FOR KEY SHARE;
    EXIT WHEN FOUND;

    created := mnemosyne.create_reasonlet(_new);
    CONTINUE WHEN created.id IS NULL;

    kind := CASE WHEN created.parent_id IS NULL THEN 'new_reasonlet' ELSE 'new_version' END;
    id := created.id;
    version := created.version;
    status := created.status;
    intent := created.intent;
    EXIT;
  END LOOP;
END $$;
