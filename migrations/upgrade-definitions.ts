import { MOVE_CUES } from './move-cues.js';

/** Only define leaves the source out. An erase removes it too, but cuts the time to the day. */
const WAS_DEFINED = `(
  impersonal AND source IS NULL AND created_at <> date_trunc('day', created_at, 'UTC'))`;

/**
 * Brings a scope's definitions from schema 6, where keys could share a lineage and any version could
 * be offered, to the rules of schema 7. Migration 0007 runs it, and so does an import of format 1.
 * It deletes nothing, and changes nothing the second time.
 */
export const UPGRADE_DEFINITIONS = `
  ${MOVE_CUES}

  -- The key of the oldest version keeps the lineage. Each other key takes its version, and those
  -- below it, into a new one. If two keys share a Reasonlet, the second gets a copy with no runs.
  CREATE OR REPLACE FUNCTION mnemosyne.separate_keys(_scope text, _members uuid[]) RETURNS void
  LANGUAGE plpgsql AS $$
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

  CREATE OR REPLACE FUNCTION mnemosyne.upgrade_definitions(_scope text) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    current_generation integer := (SELECT value FROM mnemosyne.settings WHERE key = 'generation');
    lineage record;
    cue record;
    members uuid[];
    in_force uuid[];
    changed uuid[] := '{}';
  BEGIN
    FOR lineage IN
      SELECT r.lineage_id AS id, array_agg(d.key) AS keys FROM mnemosyne.definitions d
      JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, d.reasonlet_id)
      WHERE d.scope = _scope AND r.definition_key IS NULL GROUP BY r.lineage_id
    LOOP
      members := ARRAY(
        SELECT id FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (lineage.id, _scope));
      PERFORM mnemosyne.separate_keys(_scope, members);
      in_force := ARRAY(
        SELECT r.id FROM mnemosyne.definitions d
        JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, d.reasonlet_id)
        WHERE d.scope = _scope AND d.key = ANY (lineage.keys) AND r.status = 'active');

      -- A learned question goes to the definition whose own questions are nearest.
      FOR cue IN
        SELECT c.id, c.reasonlet_id, coalesce((
          SELECT written.reasonlet_id FROM mnemosyne.cues written
          JOIN mnemosyne.cue_vectors v ON (v.scope, v.reasonlet_id, v.generation, v.cue_id)
            = (_scope, written.reasonlet_id, current_generation, written.id)
          WHERE written.scope = _scope AND written.reasonlet_id = ANY (in_force)
            AND written.definition_key IS NOT NULL
          ORDER BY v.embedding <#> (
            SELECT embedding FROM mnemosyne.cue_vectors
            WHERE (scope, reasonlet_id, generation, cue_id)
                = (_scope, c.reasonlet_id, current_generation, c.id))
          LIMIT 1), in_force[1], c.reasonlet_id) AS nearest
        FROM mnemosyne.cues c
        WHERE scope = _scope AND definition_key IS NULL AND NOT provisional
          AND reasonlet_id = ANY (ARRAY(
            SELECT id FROM mnemosyne.reasonlets r
            WHERE scope = _scope AND id = ANY (members)
              AND (status = 'active' OR ${WAS_DEFINED})))
      LOOP
        PERFORM mnemosyne.move_cues(_scope, cue.reasonlet_id, cue.nearest, ARRAY[cue.id]);
      END LOOP;

      UPDATE mnemosyne.reasonlets SET status = 'pending_review'
      WHERE scope = _scope AND id = ANY (members) AND status = 'active' AND id <> ALL (in_force);
      changed := changed || members || in_force;
    END LOOP;

    -- Earlier definitions, also those that their key left behind in another lineage.
    WITH superseded AS (
      UPDATE mnemosyne.reasonlets r SET status = 'superseded', authored = true
      WHERE scope = _scope AND NOT authored AND status <> 'retired' AND ${WAS_DEFINED}
      RETURNING id
    )
    SELECT changed || array_agg(id) INTO changed FROM superseded;

    UPDATE mnemosyne.cue_sketches s
    SET tier = CASE WHEN r.status = 'active' THEN 'scanned' ELSE 'hidden' END::mnemosyne.search_tier
    FROM mnemosyne.reasonlets r
    JOIN mnemosyne.cue_vectors v ON (v.scope, v.reasonlet_id) = (_scope, r.id)
    WHERE r.scope = _scope AND r.id = ANY (changed)
      AND (s.scope, s.generation, s.cue_id) = (_scope, v.generation, v.cue_id)
      AND (s.tier = 'hidden') = (r.status = 'active');
  END $$;`;
