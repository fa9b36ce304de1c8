import { Routine, sql } from '../../connection/routine.js';
import { AFTER } from './batches.js';
import { PENDING_GENERATION, TAKE_TURN } from './generations.js';

const IS_STALE = sql`generation <> ALL (ARRAY[_generation, coalesce(${PENDING_GENERATION}, 0)])`;

/** Vectors of a model that was replaced, or of a move that was given up. */
export const countStaleRoutine = new Routine({
  name: 'count_stale_vectors',
  parameters: {},
  access: 'read',
  settings: { enable_seqscan: 'on' },
  body: sql`RETURN (SELECT to_json(count(*)) FROM mnemosyne.cue_sketches WHERE ${IS_STALE});`,
});

/** A learned cue's similarity to the nearest of those that came before it, as on its arrival. */
const REMEASURE_REDUNDANCY = sql`
  UPDATE mnemosyne.cues c SET redundancy = coalesce((
    SELECT -min(earlier.embedding <#> (
      SELECT embedding FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, generation, cue_id) = (c.scope, c.reasonlet_id, _generation, c.id)))
    FROM mnemosyne.cue_vectors earlier
    WHERE (scope, reasonlet_id, generation) = (c.scope, c.reasonlet_id, _generation)
      AND cue_id < c.id AND intent IS NOT DISTINCT FROM c.intent), -1)
  WHERE (scope, reasonlet_id, id) = (stale.scope, stale.reasonlet_id, stale.cue_id)
    AND definition_key IS NULL`;

/**
 * Gives how many it deleted, and the key to go on from. A cue's redundancy moves to the new model's
 * scale as its old vector goes, so a rerun knows which are left.
 */
export const deleteStaleRoutine = new Routine({
  name: 'delete_stale_vectors',
  parameters: { after: 'jsonb', size: 'integer' },
  access: 'maintain',
  settings: { enable_sort: 'off' },
  declare: sql`
    ${AFTER}
    stale record;
    place json;
    deleted integer := 0;`,
  body: sql`
    ${TAKE_TURN};
    FOR stale IN
      SELECT scope, reasonlet_id, generation, cue_id FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, generation, cue_id)
          > (after.scope, after.reasonlet_id, coalesce(after.generation, 0), after.cue_id)
        AND ${IS_STALE}
      ORDER BY scope, reasonlet_id, generation, cue_id LIMIT _size
    LOOP
      place := jsonb_set(to_jsonb(stale), '{cue_id}', to_jsonb(stale.cue_id::text));
      CONTINUE WHEN mnemosyne.hold_cue(stale.scope, stale.reasonlet_id, stale.cue_id) IS NULL;
      ${REMEASURE_REDUNDANCY};
      DELETE FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, generation, cue_id)
          = (stale.scope, stale.reasonlet_id, stale.generation, stale.cue_id);
      deleted := deleted + 1;
    END LOOP;
    RETURN json_build_array(deleted, place);`,
});

export const routines = [countStaleRoutine, deleteStaleRoutine];
