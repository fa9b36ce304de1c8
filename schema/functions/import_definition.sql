CREATE OR REPLACE FUNCTION mnemosyne.import_definition(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  definition mnemosyne.definitions := jsonb_populate_record(NULL::mnemosyne.definitions, _item);
  is_format_1 boolean := definition.decided_at IS NULL;
  in_force uuid := coalesce((_item ->> 'in_force_id')::uuid, definition.reasonlet_id);
  written mnemosyne.reasonlets;
  held record;
BEGIN
  PERFORM mnemosyne.lock_all_lineages(_scope);
  SELECT * INTO written FROM mnemosyne.reasonlets
  WHERE (scope, id) = (_scope, definition.reasonlet_id);
  IF NOT FOUND THEN
    RAISE foreign_key_violation;
  END IF;
  definition.decided_at := coalesce(definition.decided_at, written.created_at);

  SELECT d.decided_at, r.lineage_id INTO held FROM mnemosyne.definitions d
  JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, d.reasonlet_id)
  WHERE (d.scope, d.key) = (_scope, definition.key);

  IF NOT FOUND THEN
    INSERT INTO mnemosyne.definitions (
      scope, key, reasonlet_id, digest, decided_at, instructions, applied, edited, revisions)
    VALUES (_scope, definition.key, written.id, definition.digest, definition.decided_at,
            definition.instructions, definition.applied, definition.edited, definition.revisions);
    -- What is left is a key that adopted a lineage which this scope holds as a learned or inherited one.
    IF is_format_1 OR NOT EXISTS (
      SELECT FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (written.lineage_id, _scope) AND (definition_key IS NULL OR inherited)
    ) THEN
      RETURN true;
    END IF;
  -- The keys of format 1 may share a Reasonlet, which an earlier import gave to one of them.
  ELSIF held.decided_at >= definition.decided_at
        AND (held.lineage_id = written.lineage_id OR written.definition_key <> definition.key) THEN
    RETURN false;
  ELSIF held.lineage_id <> written.lineage_id THEN
    RAISE unique_violation;
  END IF;

  IF written.definition_key <> definition.key THEN
    RAISE unique_violation;
  ELSIF (mnemosyne.lock_reasonlet(_scope, written.id)).status = 'retired'
     OR (mnemosyne.lock_reasonlet(_scope, in_force)).status = 'retired' THEN
    RETURN false;
  END IF;
  PERFORM mnemosyne.install_definition(
    _scope, definition.key, written.id, definition.digest, _item ->> 'name', _item ->> 'intent',
    definition.instructions);
  FOR i IN REVERSE coalesce(jsonb_array_length(definition.revisions), 0) - 1 .. 0 LOOP
    PERFORM mnemosyne.add_revision(_scope, definition.key, definition.revisions -> i);
  END LOOP;
  PERFORM mnemosyne.put_in_force(_scope, in_force, definition.key);
  IF definition.applied = 'withdrawn' THEN
    PERFORM mnemosyne.withdraw_definition(_scope, definition.key);
  END IF;
  UPDATE mnemosyne.definitions
  SET decided_at = definition.decided_at, applied = definition.applied, edited = definition.edited
  WHERE (scope, key) = (_scope, definition.key);
  RETURN true;
END $$;
