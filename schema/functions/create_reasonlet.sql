CREATE OR REPLACE FUNCTION mnemosyne.create_reasonlet(_new mnemosyne.reasonlets) RETURNS mnemosyne.reasonlets LANGUAGE plpgsql AS $$
DECLARE
  parent record;
BEGIN
  _new := mnemosyne.as_first_version(_new);

  IF _new.parent_id IS NOT NULL THEN
    parent := mnemosyne.hold_reasonlet(_new.scope, _new.parent_id, 'parentId');
    _new.lineage_id := parent.lineage_id;
    _new.definition_key := parent.definition_key;
    SELECT max(version) + 1 INTO _new.version FROM mnemosyne.reasonlets
    WHERE (lineage_id, scope) = (_new.lineage_id, _new.scope);

    IF NOT _new.authored THEN
      _new.intent := coalesce(_new.intent, parent.intent);
      -- A name that a person chose goes before the agent's.
      SELECT coalesce(min(name), _new.name), min(renamed_at) INTO _new.name, _new.renamed_at
      FROM mnemosyne.reasonlets
      WHERE (scope, id) = (_new.scope, _new.parent_id)
        AND renamed_at IS NOT NULL AND status <> 'retired';
    END IF;
    -- Only a person changes what is in force under a definition.
    IF parent.definition_key IS NOT NULL THEN
      _new.status := 'pending_review';
    END IF;
  END IF;

  RETURN CASE mnemosyne.insert_reasonlets(ARRAY[_new], ARRAY[mnemosyne.no_runs(_new.id)])
    WHEN 1 THEN _new END;
END $$;
