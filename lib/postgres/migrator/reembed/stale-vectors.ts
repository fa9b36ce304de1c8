import * as result from '../../connection/result.js';
import { Routine, sql } from '../../connection/routine.js';
import { vectorKey } from './batches.js';
import { PENDING_GENERATION } from './generations.js';

const isStale = (generation: string, current: string) =>
  sql`${generation} <> ALL (ARRAY[${current}, coalesce(${PENDING_GENERATION}, 0)])`;

/** Vectors of a model that was replaced, or of a move that was given up. */
export const countStaleRoutine = new Routine({
  name: 'count_stale_vectors',
  parameters: {},
  returns: result.number,
  access: 'read',
  settings: { enable_seqscan: 'on' },
  body: sql`
    -- Counts all scopes.
    RETURN (
      SELECT to_json(count(*)) FROM mnemosyne.cue_sketches
      WHERE ${isStale('generation', '_generation')});`,
});

/** Sets a learned cue's similarity to the nearest of those before it, as on its arrival. */
const remeasureRedundancy = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.remeasure_redundancy(
    _scope text, _reasonlet_id uuid, _cue_id bigint, _generation integer
  ) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    UPDATE mnemosyne.cues c SET redundancy = coalesce((
      SELECT -min(earlier.embedding <#> (
        SELECT embedding FROM mnemosyne.cue_vectors
        WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, c.reasonlet_id, _generation, c.id)))
      FROM mnemosyne.cue_vectors earlier
      WHERE (scope, reasonlet_id, generation) = (_scope, c.reasonlet_id, _generation)
        AND cue_id < c.id AND intent IS NOT DISTINCT FROM c.intent), -1)
    WHERE (scope, reasonlet_id, id) = (_scope, _reasonlet_id, _cue_id) AND definition_key IS NULL;
  END $$;`;

const deletion = result.row({
  deleted: result.number,
  /** The key of the last vector that it looked at, or null when none was left. */
  last: result.nullable(result.document<object>()),
});

export type Deletion = result.Parsed<typeof deletion>;

/** A cue's redundancy moves to the new model's scale as its old vector goes, so a rerun resumes. */
export const deleteStaleRoutine = new Routine({
  name: 'delete_stale_vectors',
  parameters: { after: 'jsonb', size: 'integer' },
  returns: deletion,
  access: 'maintain',
  settings: { enable_sort: 'off' },
  declare: sql`
    after mnemosyne.cue_vectors := ${vectorKey('_after')};
    stale record;
    last jsonb;
    deleted integer := 0;`,
  body: sql`
    PERFORM mnemosyne.lock_reembed();
    -- Reads all scopes.
    FOR stale IN
      SELECT scope, reasonlet_id, generation, cue_id FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, generation, cue_id)
          > (after.scope, after.reasonlet_id, coalesce(after.generation, 0), after.cue_id)
        AND ${isStale('generation', '_generation')}
      ORDER BY scope, reasonlet_id, generation, cue_id LIMIT _size
    LOOP
      last := jsonb_set(to_jsonb(stale), '{cue_id}', to_jsonb(stale.cue_id::text));
      CONTINUE WHEN mnemosyne.hold_cue(stale.scope, stale.reasonlet_id, stale.cue_id) IS NULL;
      PERFORM mnemosyne.remeasure_redundancy(
        stale.scope, stale.reasonlet_id, stale.cue_id, _generation);
      DELETE FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, generation, cue_id)
          = (stale.scope, stale.reasonlet_id, stale.generation, stale.cue_id);
      deleted := deleted + 1;
    END LOOP;
    RETURN ${deletion.of({ deleted: 'deleted', last: 'last' })};`,
});

export const routines = [countStaleRoutine, remeasureRedundancy, deleteStaleRoutine];
