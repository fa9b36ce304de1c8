import { WITHDRAWN } from '../../playbook/plan.js';
import { sql } from '../connection/routine.js';
import { tierFor } from '../search/tiers.js';

// The versions of a lineage share their cues. These functions keep the cues on a version that is in
// use when the one that holds them is superseded, retired, erased or pruned.

/** Hides a Reasonlet's cues from search unless it is active. Lock its metrics first. */
const syncCueVisibility = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.sync_cue_visibility(_scope text, _reasonlet_id uuid)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    new_tier mnemosyne.search_tier := ${tierFor('status')}
      FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id);
    cue record;
  BEGIN
    FOR cue IN
      SELECT generation, cue_id FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id)
    LOOP
      UPDATE mnemosyne.cue_sketches SET tier = new_tier
      WHERE (scope, generation, cue_id) = (_scope, cue.generation, cue.cue_id)
        AND (tier = 'hidden') <> (new_tier = 'hidden');
    END LOOP;
  END $$;`;

/** Moves all but provisional cues, whose turns mean nothing in another graph. The caller holds both Reasonlets. */
const handOverCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.hand_over_cues(_scope text, _from uuid, _to uuid)
  RETURNS void LANGUAGE plpgsql STRICT AS $$
  DECLARE
    moving bigint[];
  BEGIN
    PERFORM mnemosyne.lock_metrics(_scope, _from), mnemosyne.lock_metrics(_scope, _to);
    WITH locked AS (
      UPDATE mnemosyne.cues SET turn = NULL
      WHERE (scope, reasonlet_id) = (_scope, _from) AND NOT provisional RETURNING id
    )
    SELECT array_agg(id) INTO moving FROM locked;
    IF moving IS NOT NULL THEN
      PERFORM mnemosyne.move_cues(_scope, _from, _to, moving);
      PERFORM mnemosyne.trim_cues(_scope, _to, 0), mnemosyne.sync_cue_visibility(_scope, _to);
    END IF;
  END $$;`;

/** Gives a version that has just become active the cues that wait on those out of use. */
const collectCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.collect_cues(_scope text, _lineage_id uuid, _id uuid)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    other uuid;
  BEGIN
    FOR other IN
      SELECT id FROM mnemosyne.reasonlets r
      WHERE (lineage_id, scope) = (_lineage_id, _scope) AND status::text IN ('superseded', 'retired')
        AND EXISTS (SELECT FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, r.id) OFFSET 0)
    LOOP
      PERFORM mnemosyne.hand_over_cues(_scope, other, _id),
              mnemosyne.sync_cue_visibility(_scope, other);
    END LOOP;
    PERFORM mnemosyne.lock_metrics(_scope, _id), mnemosyne.sync_cue_visibility(_scope, _id);
  END $$;`;

/** The newest other version that can be offered. */
const versionInUse = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.version_in_use(_leaving mnemosyne.reasonlets) RETURNS uuid
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN (
      SELECT id FROM mnemosyne.reasonlets r
      WHERE (lineage_id, scope) = (_leaving.lineage_id, _leaving.scope) AND id <> _leaving.id
        AND status = 'active' AND (definition_key IS NOT NULL OR (
          SELECT successes > 0 FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_leaving.scope, r.id)))
      ORDER BY version DESC LIMIT 1);
  END $$;`;

/**
 * Makes a version the only active one of its lineage, which is the key's from now on, and gives it
 * the cues of those that it supersedes. The caller holds the lock on the lineage.
 */
const putInForce = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.put_in_force(_scope text, _id uuid, _key text)
  RETURNS void LANGUAGE plpgsql AS $$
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
    UPDATE mnemosyne.definitions SET decided_at = decided, applied = nullif(applied, '${WITHDRAWN}')
    WHERE (scope, key) = (_scope, _key);
  END $$;`;

/**
 * Call it before a locked version is retired or erased. If that is an approved departure from a
 * definition, the definition is in force again. Cues that still wait for review are not passed on.
 */
const passToSuccessor = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.pass_to_successor(_leaving mnemosyne.reasonlets, _is_deleted boolean)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    successor uuid;
  BEGIN
    IF _leaving.status IN ('pending_review', 'retired') THEN
      RETURN;
    END IF;

    SELECT r.id INTO successor FROM mnemosyne.definitions d
    JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_leaving.scope, d.reasonlet_id)
    WHERE (d.scope, d.key) = (_leaving.scope, _leaving.definition_key)
      AND _leaving.status = 'active' AND r.status = 'superseded';
    IF FOUND THEN
      PERFORM mnemosyne.put_in_force(_leaving.scope, successor, _leaving.definition_key);
      RETURN;
    END IF;

    -- Goes round again if a prune deletes the successor first.
    LOOP
      -- With none in use, the cues wait on a version that may yet succeed or be approved. A
      -- tombstone keeps its own rather than give them to one that may be rejected.
      successor := coalesce(mnemosyne.version_in_use(_leaving), (
        SELECT id FROM mnemosyne.reasonlets
        WHERE (lineage_id, scope) = (_leaving.lineage_id, _leaving.scope) AND id <> _leaving.id
          AND status <> 'retired' AND (status <> 'pending_review' OR _is_deleted)
        ORDER BY status = 'superseded' DESC, status = 'active' DESC, version DESC LIMIT 1));
      PERFORM FROM mnemosyne.reasonlets WHERE (scope, id) = (_leaving.scope, successor)
      FOR KEY SHARE;
      EXIT WHEN FOUND OR successor IS NULL;
    END LOOP;
    PERFORM mnemosyne.hand_over_cues(_leaving.scope, _leaving.id, successor);
  END $$;`;

export const routines = [
  syncCueVisibility,
  handOverCues,
  collectCues,
  versionInUse,
  putInForce,
  passToSuccessor,
];
