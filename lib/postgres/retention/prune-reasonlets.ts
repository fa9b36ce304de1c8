import { sql } from '../connection/routine.js';
import { dueCue, unusedReasonlet } from './due.js';
import { EXECUTION_LETS_GO } from './prune-executions.js';
import { IS_LOCKED, KIND_PARAMETERS, lockedAll, lockNext, LOWEST_UUID, walk } from './walk.js';
import type { Key } from './walk.js';

const BY_CUE: Key = [
  ['reasonlet_id', 'uuid', LOWEST_UUID],
  ['id', 'bigint', '0'],
];

/** Deleting cues reaches their vectors, and their sketches, which other writers lock directly. */
function vectorsLetGo(cues: string): string {
  const vectors = sql`mnemosyne.cue_vectors v WHERE ${cues}`;
  const sketch = sql`
    mnemosyne.cue_sketches
    WHERE (scope, reasonlet_id, generation, cue_id) = (v.scope, v.reasonlet_id, v.generation, v.cue_id)`;
  return sql`
    ${lockedAll(vectors)} AND (SELECT bool_and(${lockedAll(sketch)}) FROM ${vectors}) IS NOT FALSE`;
}

const CUE_LETS_GO = vectorsLetGo(
  sql`(scope, reasonlet_id, cue_id) = (c.scope, c.reasonlet_id, c.id)`,
);
const ON_REASONLET = sql`(scope, reasonlet_id) = (_scope, _id)`;

const pruneCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.prune_cues(${KIND_PARAMETERS}) LANGUAGE plpgsql AS $$
  DECLARE
    locked tid[];
  BEGIN
    ${lockNext('cues', 'c', BY_CUE, sql`${dueCue('_cutoff')} AND ${CUE_LETS_GO}`)}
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
      WHERE (reasonlet_id, scope) = (_id, _scope) AND ${EXECUTION_LETS_GO} FOR UPDATE SKIP LOCKED);
    SELECT parent_id INTO parent FROM mnemosyne.reasonlets r
    WHERE (scope, id) = (_scope, _id) AND ${IS_DUE}
      AND cardinality(locked) = (
        SELECT count(*) FROM mnemosyne.executions WHERE (reasonlet_id, scope) = (_id, _scope))
      AND ${lockedAll(sql`mnemosyne.metrics WHERE ${ON_REASONLET}`)}
      AND ${lockedAll(sql`mnemosyne.cues WHERE ${ON_REASONLET}`)}
      AND ${vectorsLetGo(ON_REASONLET)};
    IF FOUND THEN
      PERFORM mnemosyne.delete_executions(_scope, locked);
      DELETE FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id);
      deleted := true;
    END IF;
  END $$;`;

/**
 * Only a Reasonlet with no version below it goes, and then its parent may follow. A parent that a
 * full batch had no room for rides in `resume_after`, since the walk may have passed it.
 */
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
          SELECT resume_after ->> 0 AS scope, (resume_after ->> 2)::uuid AS id,
                 resume_after - 2 AS place
          WHERE resume_after ->> 2 IS NOT NULL
          UNION ALL (
            SELECT r.scope, r.id, ${place} FROM mnemosyne.reasonlets r
            WHERE ${ahead} AND ${IS_DUE} ORDER BY ${order})
        LOOP
          WHILE leaf.id IS NOT NULL AND taken < _size LOOP
            pruned := mnemosyne.prune_reasonlet(leaf.scope, leaf.id, _cutoff);
            taken := taken + pruned.deleted::integer;
            leaf.id := pruned.parent;
          END LOOP;
          resume_after := leaf.place || jsonb_build_array(leaf.id);
          EXIT WHEN taken = _size;
        END LOOP;`,
    )}
  END $$;`;

export const routines = [pruneCues, pruneReasonlet, pruneReasonlets];
