import { sql } from '../connection/routine.js';
import { HERITABLE_INTENT } from '../shared/locks.js';

/** Reads the row that `graphColumns` and its companions sent. */
const toReasonletRow = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.to_reasonlet_row(_scope text, _columns jsonb)
  RETURNS mnemosyne.reasonlets LANGUAGE plpgsql STABLE AS $$
  DECLARE
    reasonlet mnemosyne.reasonlets := jsonb_populate_record(NULL::mnemosyne.reasonlets, _columns);
  BEGIN
    reasonlet.scope := _scope;
    reasonlet.graph := _columns ->> 'graph_text';
    RETURN reasonlet;
  END $$;`;

/** Finds the Reasonlet with this graph or creates it, and holds it either way. */
const findOrCreate = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.find_or_create_reasonlet(
    _new mnemosyne.reasonlets,
    OUT kind text, OUT id uuid, OUT version integer, OUT status mnemosyne.reasonlet_status,
    OUT intent text
  ) LANGUAGE plpgsql AS $$
  DECLARE
    parent record;
  BEGIN
    _new.id := gen_random_uuid();
    _new.lineage_id := _new.id;
    _new.version := 0;
    IF _new.parent_id IS NOT NULL THEN
      parent := mnemosyne.hold_reasonlet(_new.scope, _new.parent_id, 'parentId');
      _new.lineage_id := parent.lineage_id;
      IF NOT _new.authored THEN
        _new.intent := coalesce(_new.intent, parent.intent);
      END IF;
    END IF;

    -- Goes round again when a concurrent capture took the graph or the version number.
    LOOP
      SELECT 'execution_only', r.id, r.version, r.status, ${HERITABLE_INTENT}
      INTO kind, id, version, status, intent
      FROM mnemosyne.reasonlets r WHERE (r.graph_digest, r.scope) = (_new.graph_digest, _new.scope)
      FOR KEY SHARE;
      EXIT WHEN FOUND;

      IF _new.parent_id IS NOT NULL THEN
        SELECT max(r.version) + 1 INTO _new.version FROM mnemosyne.reasonlets r
        WHERE (r.lineage_id, r.scope) = (_new.lineage_id, _new.scope);
      END IF;
      _new.created_at := clock_timestamp();
      WITH created AS (
        INSERT INTO mnemosyne.reasonlets AS r SELECT (_new).* ON CONFLICT DO NOTHING
        RETURNING r.scope, r.id
      )
      INSERT INTO mnemosyne.metrics (scope, reasonlet_id) SELECT * FROM created;
      CONTINUE WHEN NOT FOUND;

      kind := CASE WHEN _new.parent_id IS NULL THEN 'new_reasonlet' ELSE 'new_version' END;
      id := _new.id;
      version := _new.version;
      status := _new.status;
      intent := _new.intent;
      EXIT;
    END LOOP;
  END $$;`;

/** What a caller is told of the `reasonlet` that `find_or_create_reasonlet` gave. */
export const RECEIPT_JSON = sql`
  jsonb_build_object('kind', reasonlet.kind, 'reasonletId', reasonlet.id,
                     'version', '1.' || reasonlet.version, 'status', reasonlet.status)`;

export const routines = [toReasonletRow, findOrCreate];
