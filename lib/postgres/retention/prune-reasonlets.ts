import { sql } from '../connection/routine.js';
import { dueCue, unusedReasonlet } from './due.js';
import { FAMILY_LETS_GO } from './prune-executions.js';
import { IS_LOCKED, KIND_PARAMETERS, lockedAll, lockNext, LOWEST_UUID, walk } from './walk.js';
import type { Key } from './walk.js';

const BY_CUE: Key = [
  ['reasonlet_id', 'uuid', LOWEST_UUID],
  ['id', 'bigint', '0'],
];

const pruneCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.prune_cues(${KIND_PARAMETERS}) LANGUAGE plpgsql AS $$
  DECLARE
    locked tid[];
  BEGIN
    ${lockNext('cues', 'c', BY_CUE, dueCue('_cutoff'))}
    DELETE FROM mnemosyne.cues WHERE ${IS_LOCKED};
  END $$;`;

const IS_DUE = sql`
  ${unusedReasonlet('_cutoff')}
  AND (SELECT true FROM mnemosyne.reasonlets WHERE (parent_id, scope) = (r.id, r.scope) LIMIT 1)
      IS NULL`;

/** Deletes the Reasonlet if it is due and nothing on it is held. */
const pruneReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.prune_reasonlet(
    _scope text, _id uuid, _cutoff timestamptz, OUT deleted boolean, OUT parent uuid
  ) LANGUAGE plpgsql AS $$
  DECLARE
    locked tid[];
  BEGIN
    deleted := false;
    PERFORM FROM mnemosyne.reasonlets r WHERE (scope, id) = (_scope, _id) AND ${IS_DUE}
    FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
      RETURN;
    END IF;

    -- Asked again under the lock, since a run may have been committed in between.
    locked := ARRAY(
      SELECT ctid FROM mnemosyne.executions e
      WHERE (reasonlet_id, scope) = (_id, _scope) AND ${FAMILY_LETS_GO} FOR UPDATE SKIP LOCKED);
    SELECT parent_id INTO parent FROM mnemosyne.reasonlets r
    WHERE (scope, id) = (_scope, _id) AND ${IS_DUE}
      AND cardinality(locked) = (
        SELECT count(*) FROM mnemosyne.executions WHERE (reasonlet_id, scope) = (_id, _scope))
      AND ${lockedAll(sql`mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _id)`)}
      AND ${lockedAll(sql`mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, _id)`)};
    IF FOUND THEN
      PERFORM mnemosyne.delete_executions(_scope, locked);
      DELETE FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id);
      deleted := true;
    END IF;
  END $$;`;

/** Only a Reasonlet with no version below it goes, and then its parent may follow. */
const pruneReasonlets = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.prune_reasonlets(${KIND_PARAMETERS}) LANGUAGE plpgsql AS $$
  DECLARE
    leaf record;
    pruned record;
  BEGIN
    taken := 0;
    ${walk(
      'r',
      [['id', 'uuid', LOWEST_UUID]],
      ({ ahead, order, place }) => sql`
        FOR leaf IN
          SELECT r.scope, r.id, ${place} AS place FROM mnemosyne.reasonlets r
          WHERE ${ahead} AND ${IS_DUE} ORDER BY ${order}
        LOOP
          WHILE leaf.id IS NOT NULL AND taken < _size LOOP
            pruned := mnemosyne.prune_reasonlet(leaf.scope, leaf.id, _cutoff);
            taken := taken + pruned.deleted::integer;
            leaf.id := pruned.parent;
          END LOOP;
          -- A parent that is still to be looked at may lie behind this place.
          resume_after := CASE WHEN leaf.id IS NULL THEN leaf.place
                               ELSE jsonb_build_array(leaf.scope) END;
          EXIT WHEN taken = _size;
        END LOOP;`,
    )}
  END $$;`;

export const routines = [pruneCues, pruneReasonlet, pruneReasonlets];
