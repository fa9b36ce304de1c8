import { raise, sql } from '../connection/routine.js';
import { heritableIntent } from '../shared/locks.js';

const asFirstVersion = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.as_first_version(_new mnemosyne.reasonlets)
  RETURNS mnemosyne.reasonlets LANGUAGE plpgsql AS $$
  BEGIN
    _new.id := gen_random_uuid();
    _new.lineage_id := _new.id;
    _new.version := 0;
    _new.created_at := clock_timestamp();
    RETURN _new;
  END $$;`;

/**
 * Stores a graph as the next version of its parent's lineage, or as the first of a new one. Gives
 * null if a concurrent call took the graph or the version number.
 */
const createReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.create_reasonlet(_new mnemosyne.reasonlets)
  RETURNS mnemosyne.reasonlets LANGUAGE plpgsql AS $$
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
  END $$;`;

const distanceToCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.distance_to_cues(
    _scope text, _reasonlet_id uuid, _generation integer, _embedding vector
  ) RETURNS float8 LANGUAGE plpgsql STABLE STRICT AS $$
  BEGIN
    RETURN min(embedding <#> _embedding) FROM mnemosyne.cue_vectors
    WHERE (scope, reasonlet_id, generation) = (_scope, _reasonlet_id, _generation);
  END $$;`;

/**
 * Finds the Reasonlet that a captured graph is a run of, or creates it, and holds it either way.
 *
 * Each key of define may have a Reasonlet with this graph, beside a learned one. The run goes to the
 * one in its parent's lineage, else to the definition in force that is nearest to its question, else
 * to the learned one. A departure from a definition never goes to a learned procedure in use, which
 * would learn the definition's questions from it.
 */
const findOrCreate = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.find_or_create_reasonlet(
    _new mnemosyne.reasonlets, _generation integer, _embedding vector,
    OUT kind text, OUT id uuid, OUT version integer, OUT status mnemosyne.reasonlet_status,
    OUT intent text
  ) LANGUAGE plpgsql AS $$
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
          ${raise('NotFound', 'parentId: no such procedure in this scope')};
        END IF;
      END IF;

      SELECT 'execution_only', r.id, r.version, r.status, ${heritableIntent('r')}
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
  END $$;`;

export const routines = [asFirstVersion, createReasonlet, distanceToCues, findOrCreate];
