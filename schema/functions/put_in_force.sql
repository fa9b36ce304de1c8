CREATE OR REPLACE FUNCTION mnemosyne.put_in_force(_scope text, _id uuid, _key text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  lineage uuid := (mnemosyne.lock_reasonlet(_scope, _id)).lineage_id;
  outgoing uuid[];
  decided timestamptz;
BEGIN
  -- Goes round again because a capture that it waited for may have added a version.
  LOOP
    outgoing := ARRAY(
      SELECT id FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (lineage, _scope)
        AND (definition_key IS NULL OR (status = 'active') <> (id = _id))
      FOR UPDATE);
    EXIT WHEN outgoing = '{}';

    UPDATE mnemosyne.reasonlets SET definition_key = _key, status = CASE
      WHEN id = _id THEN 'active' WHEN status = 'active' THEN 'superseded' ELSE status END
    WHERE scope = _scope AND id = ANY (outgoing);
  END LOOP;

  PERFORM mnemosyne.collect_cues(_scope, lineage, _id);
  decided := clock_timestamp();
  UPDATE mnemosyne.definitions SET decided_at = decided, applied = nullif(applied, 'withdrawn')
  WHERE (scope, key) = (_scope, _key);
END $$;
