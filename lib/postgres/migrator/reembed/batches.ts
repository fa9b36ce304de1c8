import { Routine, sql } from '../../connection/routine.js';
import { PENDING_GENERATION, REQUIRE_TARGET, TAKE_TURN } from './generations.js';

export interface CueKey {
  scope: string;
  reasonlet_id: string;
  /** A bigint. */
  cue_id: string;
}

export interface LackingCue extends CueKey {
  subject_id: string | null;
  question: string;
}

/** Sorts before every cue, as no scope is blank. */
export const FIRST_KEY = {
  scope: '',
  reasonlet_id: '00000000-0000-0000-0000-000000000000',
  cue_id: '0',
};

const AFTER = sql`
  after mnemosyne.cue_vectors := jsonb_populate_record(NULL::mnemosyne.cue_vectors, _after);`;

/**
 * Keeps the cue in its place and its Reasonlet's status as it is, and gives that status. Null if
 * either is gone or in use: a batch spans scopes, so waiting could deadlock with the application.
 */
const holdCue = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.hold_cue(_scope text, _reasonlet_id uuid, _cue_id bigint)
  RETURNS mnemosyne.reasonlet_status LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id)
    FOR KEY SHARE SKIP LOCKED;
    IF FOUND THEN
      PERFORM FROM mnemosyne.cues WHERE (scope, reasonlet_id, id) = (_scope, _reasonlet_id, _cue_id)
      FOR NO KEY UPDATE SKIP LOCKED;
    END IF;
    RETURN CASE WHEN FOUND THEN (
      SELECT status FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id)) END;
  END $$;`;

/**
 * A review on an older snapshot would miss the new sketches, and leave them in the wrong tier.
 * Rewriting a Reasonlet that can enter or leave review makes it retry. False if the row is in use.
 */
const fenceReviews = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.fence_reviews(_scope text, _reasonlet_id uuid)
  RETURNS boolean LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM FROM mnemosyne.reasonlets
    WHERE (scope, id) = (_scope, _reasonlet_id) AND (authored OR status = 'pending_review')
      AND xmin <> pg_current_xact_id()::xid;
    IF NOT FOUND THEN
      RETURN true;
    END IF;
    UPDATE mnemosyne.reasonlets SET authored = authored WHERE ctid = (
      SELECT ctid FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id)
      FOR NO KEY UPDATE SKIP LOCKED);
    RETURN FOUND;
  END $$;`;

export const readLackingRoutine = new Routine({
  name: 'read_lacking_cues',
  parameters: { target: 'integer', after: 'jsonb', size: 'integer' },
  access: 'read',
  settings: { enable_sort: 'off' },
  declare: AFTER,
  body: sql`
    ${REQUIRE_TARGET};
    RETURN array_to_json(ARRAY(
      SELECT json_build_object('scope', scope, 'reasonlet_id', reasonlet_id, 'cue_id', id::text,
                               'subject_id', subject_id, 'question', question)
      FROM mnemosyne.cues c
      WHERE (scope, reasonlet_id, id) > (after.scope, after.reasonlet_id, after.cue_id)
        AND (SELECT true FROM mnemosyne.cue_sketches
             WHERE (scope, generation, reasonlet_id, cue_id) = (c.scope, _target, c.reasonlet_id, c.id))
            IS NULL
      ORDER BY scope, reasonlet_id, id LIMIT _size));`,
});

/** Gives how many it stored. A later pass finds those that it had to skip. */
export const storeVectorsRoutine = new Routine({
  name: 'store_next_vectors',
  parameters: { target: 'integer', keys: 'jsonb', embeddings: 'vector[]', sketches: 'bit[]' },
  access: 'maintain',
  declare: sql`
    cue mnemosyne.cue_vectors;
    status mnemosyne.reasonlet_status;
    stored integer := 0;`,
  body: sql`
    ${TAKE_TURN};
    ${REQUIRE_TARGET};
    FOR i IN 1 .. jsonb_array_length(_keys) LOOP
      cue := jsonb_populate_record(NULL::mnemosyne.cue_vectors, _keys -> (i - 1));
      status := mnemosyne.hold_cue(cue.scope, cue.reasonlet_id, cue.cue_id);
      CONTINUE WHEN status IS NULL;
      CONTINUE WHEN NOT mnemosyne.fence_reviews(cue.scope, cue.reasonlet_id);

      WITH stored_vector AS (
        INSERT INTO mnemosyne.cue_vectors (scope, reasonlet_id, cue_id, generation, intent, embedding)
        SELECT scope, reasonlet_id, id, _target, intent, _embeddings[i] FROM mnemosyne.cues
        WHERE (scope, reasonlet_id, id) = (cue.scope, cue.reasonlet_id, cue.cue_id)
        ON CONFLICT DO NOTHING
        RETURNING scope, reasonlet_id, cue_id, generation, intent
      )
      INSERT INTO mnemosyne.cue_sketches (scope, reasonlet_id, cue_id, generation, intent, tier, sketch)
      SELECT *, mnemosyne.tier_for_new_cues(scope, _generation, status), _sketches[i]
      FROM stored_vector;
      stored := stored + FOUND::integer;
    END LOOP;
    RETURN to_json(stored);`,
});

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

export const routines = [
  holdCue,
  fenceReviews,
  readLackingRoutine,
  storeVectorsRoutine,
  countStaleRoutine,
  deleteStaleRoutine,
];
