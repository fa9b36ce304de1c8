import { sql } from '../connection/routine.js';
import { isAhead, lockedAll, LOWEST_UUID, scanOrder } from './batches.js';
import type { Scan } from './batches.js';
import { unusedReasonlet } from './due.js';
import { lockedVectors } from './prune-cues.js';
import { lockedRelatives } from './prune-executions.js';

const isDue = (r: string, cutoff: string) => sql`
  ${unusedReasonlet(r, cutoff)}
  AND (SELECT true FROM mnemosyne.reasonlets WHERE (parent_id, scope) = (${r}.id, _scope) LIMIT 1)
      IS NULL`;

/** Locks a Reasonlet's counters and cues without waiting. False if any is held. */
const lockCuesIfFree = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_cues_if_free(_scope text, _id uuid) RETURNS boolean
  LANGUAGE plpgsql AS $$
  BEGIN
    RETURN ${lockedAll('mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _id)')}
      AND ${lockedAll('mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, _id)')}
      AND ${lockedVectors('(scope, reasonlet_id) = (_scope, _id)')};
  END $$;`;

/** Gives the cues of a locked version to one that stays in use, if any. False if that one is held. */
const handOverCuesIfFree = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.hand_over_cues_if_free(_leaving mnemosyne.reasonlets)
  RETURNS boolean LANGUAGE plpgsql AS $$
  DECLARE
    successor uuid;
  BEGIN
    IF _leaving.status = 'active' AND EXISTS (
      SELECT FROM mnemosyne.cues
      WHERE (scope, reasonlet_id) = (_leaving.scope, _leaving.id) AND NOT provisional
    ) THEN
      successor := mnemosyne.version_in_use(_leaving);
    END IF;
    IF successor IS NULL THEN
      RETURN true;
    END IF;

    PERFORM FROM mnemosyne.reasonlets
    WHERE (scope, id) = (_leaving.scope, successor) AND status::text = 'active'
    FOR KEY SHARE SKIP LOCKED;
    IF NOT FOUND OR NOT mnemosyne.lock_cues_if_free(_leaving.scope, successor) THEN
      RETURN false;
    END IF;
    PERFORM mnemosyne.hand_over_cues(_leaving.scope, _leaving.id, successor);
    RETURN true;
  END $$;`;

/** Deletes the Reasonlet if it is due and nothing on it is held. */
const pruneReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.prune_reasonlet(
    _scope text, _id uuid, _cutoff timestamptz, OUT deleted boolean, OUT parent uuid
  ) LANGUAGE plpgsql AS $$
  DECLARE
    locked uuid[];
    leaving mnemosyne.reasonlets;
  BEGIN
    deleted := false;
    PERFORM FROM mnemosyne.reasonlets r WHERE (scope, id) = (_scope, _id) AND ${isDue('r', '_cutoff')}
    FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
      RETURN;
    END IF;

    locked := ARRAY(
      SELECT id FROM mnemosyne.executions e
      WHERE (reasonlet_id, scope) = (_id, _scope) AND ${lockedRelatives('e')} FOR UPDATE SKIP LOCKED);

    -- Asked again under the lock, since a run may have been committed in between.
    SELECT * INTO leaving FROM mnemosyne.reasonlets r
    WHERE (scope, id) = (_scope, _id) AND ${isDue('r', '_cutoff')}
      AND cardinality(locked) = (
        SELECT count(*) FROM mnemosyne.executions WHERE (reasonlet_id, scope) = (_id, _scope));

    IF FOUND AND mnemosyne.lock_cues_if_free(_scope, _id) AND mnemosyne.hand_over_cues_if_free(leaving) THEN
      PERFORM mnemosyne.delete_executions(_scope, locked);
      DELETE FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id);
      deleted := true;
      parent := leaving.parent_id;
    END IF;
  END $$;`;

const byId: Scan = { table: 'reasonlets', row: 'r', key: [['id', 'uuid', LOWEST_UUID]] };

/**
 * Only a Reasonlet with no version below it goes, and then its parent may follow. A parent that a
 * full batch had no room for is added to `resume_after`, since the scan may have passed it.
 */
const pruneReasonlets = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.prune_reasonlets(
    _scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer
  ) LANGUAGE plpgsql AS $$
  DECLARE
    leaf record;
    pruned record;
  BEGIN
    taken := 0;
    FOR leaf IN
      SELECT (resume_after ->> 1)::uuid AS id, resume_after - 1 AS place
      WHERE resume_after ->> 1 IS NOT NULL
      UNION ALL (
        SELECT r.id, jsonb_build_array(r.id) FROM mnemosyne.reasonlets r
        WHERE ${isAhead(byId)} AND ${isDue('r', '_cutoff')} ORDER BY ${scanOrder(byId)})
    LOOP
      WHILE leaf.id IS NOT NULL AND taken < _size LOOP
        pruned := mnemosyne.prune_reasonlet(_scope, leaf.id, _cutoff);
        taken := taken + pruned.deleted::integer;
        leaf.id := pruned.parent;
      END LOOP;
      resume_after := leaf.place || jsonb_build_array(leaf.id);
      EXIT WHEN taken = _size;
    END LOOP;
  END $$;`;

export const routines = [lockCuesIfFree, handOverCuesIfFree, pruneReasonlet, pruneReasonlets];
