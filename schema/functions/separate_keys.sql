CREATE OR REPLACE FUNCTION mnemosyne.separate_keys(_scope text, _members uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  defined record;
  previous uuid;
  copy uuid;
BEGIN
  FOR defined IN
    SELECT d.key, r.id FROM mnemosyne.reasonlets r
    JOIN mnemosyne.definitions d ON (d.reasonlet_id, d.scope) = (r.id, _scope)
    WHERE r.scope = _scope AND r.id = ANY (_members) ORDER BY r.version, d.key
  LOOP
    IF previous IS NULL THEN
      UPDATE mnemosyne.reasonlets SET definition_key = defined.key
      WHERE scope = _scope AND id = ANY (_members);
    ELSIF previous <> defined.id THEN
      UPDATE mnemosyne.reasonlets
      SET definition_key = defined.key, lineage_id = defined.id,
          parent_id = CASE WHEN id <> defined.id THEN parent_id END
      WHERE scope = _scope AND id = ANY (ARRAY(
        WITH RECURSIVE below (id) AS (
          SELECT defined.id
          UNION
          SELECT r.id FROM below
          JOIN mnemosyne.reasonlets r ON (r.parent_id, r.scope) = (below.id, _scope)
        )
        SELECT id FROM below));
    ELSE
      -- Derived, so that a database and an import of its export agree on the id.
      copy := left(encode(sha256(convert_to(defined.id::text || defined.key, 'UTF8')), 'hex'), 32);
      INSERT INTO mnemosyne.reasonlets (
        scope, id, lineage_id, version, definition_key, authored, impersonal,
        status, created_at, name, intent, graph, graph_digest, tools)
      SELECT _scope, copy, copy, 0, defined.key, true, true,
             status, created_at, name, intent, graph, graph_digest, tools
      FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, defined.id);
      INSERT INTO mnemosyne.metrics (scope, reasonlet_id) VALUES (_scope, copy);
      UPDATE mnemosyne.definitions SET reasonlet_id = copy
      WHERE (scope, key) = (_scope, defined.key);
      PERFORM mnemosyne.move_cues(_scope COLLATE "C", defined.id, copy, ARRAY(
        SELECT id FROM mnemosyne.cues
        WHERE (scope, reasonlet_id, definition_key) = (_scope, defined.id, defined.key)));
    END IF;
    previous := defined.id;
  END LOOP;
END $$;
