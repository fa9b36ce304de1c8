import { WITHDRAWN } from '../../playbook/plan.js';
import { sql } from '../connection/routine.js';
import { EARLIER_ORIGIN } from './run-origins.js';

const toMetricsRow = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.to_metrics_row(_item jsonb) RETURNS mnemosyne.metrics
  LANGUAGE plpgsql STABLE AS $$
  DECLARE
    m mnemosyne.metrics := jsonb_populate_record(NULL::mnemosyne.metrics, _item);
  BEGIN
    m.reasonlet_id := _item ->> 'id';
    -- In format 1, the recent verdicts are those of consecutive runs.
    IF m.recent_run_numbers IS NULL THEN
      m.recent_run_numbers :=
        ARRAY(SELECT m.last_run_number - generate_series(0, length(m.recent_verdicts) - 1));
    END IF;
    IF m.runs_by_origin IS NULL AND m.last_run_number > 0 THEN
      m.runs_by_origin := jsonb_build_object('${EARLIER_ORIGIN}', m.last_run_number);
    END IF;
    RETURN m;
  END $$;`;

// Each of these stores one record, and gives false if the scope holds it already.

const importReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_reasonlet(_scope text, _item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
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
  END $$;`;

/**
 * Of two choices for one key, the later holds. Beside its own fields, the record has the name and
 * intent of its Reasonlet, and the id of the version in force.
 */
const importDefinition = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_definition(_scope text, _item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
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
    IF definition.applied = '${WITHDRAWN}' THEN
      PERFORM mnemosyne.withdraw_definition(_scope, definition.key);
    END IF;
    UPDATE mnemosyne.definitions
    SET decided_at = definition.decided_at, applied = definition.applied, edited = definition.edited
    WHERE (scope, key) = (_scope, definition.key);
    RETURN true;
  END $$;`;

const importCue = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_cue(
    _scope text, _item jsonb, _merging boolean, _generation integer, _embedding vector, _sketch bit
  ) RETURNS boolean LANGUAGE plpgsql AS $$
  DECLARE
    cue mnemosyne.cues := jsonb_populate_record(NULL::mnemosyne.cues, _item);
    is_on_held boolean := _item ? 'held';
    status mnemosyne.reasonlet_status := (
      SELECT r.status FROM mnemosyne.reasonlets r WHERE (scope, id) = (_scope, cue.reasonlet_id));
  BEGIN
    -- If its run has ended here, this scope has the cue or has dropped it on purpose.
    IF _merging AND cue.definition_key IS NULL AND (
      status = 'retired' OR (is_on_held AND cue.provisional)
      OR EXISTS (
        SELECT FROM mnemosyne.executions e
        WHERE (scope, id) = (_scope, cue.execution_id) AND e.ended_at >= cue.created_at)
      OR EXISTS (
        SELECT FROM mnemosyne.cues
        WHERE (execution_id, scope, created_at) = (cue.execution_id, _scope, cue.created_at)
          AND (turn, redundancy) IS NOT DISTINCT FROM (cue.turn, cue.redundancy))
    ) THEN
      RETURN false;
    END IF;

    IF is_on_held THEN
      PERFORM mnemosyne.lock_metrics(_scope, cue.reasonlet_id);
    END IF;
    PERFORM mnemosyne.insert_cues(ARRAY[cue], _generation, ARRAY[_embedding], ARRAY[_sketch]);
    IF is_on_held THEN
      PERFORM mnemosyne.trim_cues(_scope, cue.reasonlet_id, 0);
    END IF;
    RETURN true;
  END $$;`;

export const routines = [toMetricsRow, importReasonlet, importDefinition, importCue];
