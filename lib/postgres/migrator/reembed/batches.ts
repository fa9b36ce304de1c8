import * as result from '../../connection/result.js';
import { Routine, sql } from '../../connection/routine.js';
import { isDormant } from '../../reasonlets/dormant-cues.js';
import { tierFor } from '../../search/tiers.js';
import { IN_SCOPE } from '../../shared/in-scope.js';

const cueKey = result.row({
  scope: result.text,
  reasonlet_id: result.text,
  /** A bigint. */
  cue_id: result.text,
});

const lackingCue = result.row({
  key: cueKey,
  subjectId: result.optional(result.text),
  question: result.text,
});

export type CueKey = result.Parsed<typeof cueKey>;
export type LackingCue = result.Parsed<typeof lackingCue>;

/** Sorts before every cue, as no scope is blank. */
export const FIRST_KEY = {
  scope: '',
  reasonlet_id: '00000000-0000-0000-0000-000000000000',
  cue_id: '0',
};

/** Reads a key that was sent as JSON. */
export const vectorKey = (json: string) =>
  sql`jsonb_populate_record(NULL::mnemosyne.cue_vectors, ${json})`;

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
 * A concurrent approval or retirement on an older snapshot would miss the new sketches, and leave
 * them in the wrong tier. Updating the Reasonlet's row gives it a serialization failure instead.
 * False if the row is locked.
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
    UPDATE mnemosyne.reasonlets SET authored = authored WHERE ${IN_SCOPE} AND ctid = (
      SELECT ctid FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id)
      FOR NO KEY UPDATE SKIP LOCKED);
    RETURN FOUND;
  END $$;`;

export const readLackingRoutine = new Routine({
  name: 'read_lacking_cues',
  parameters: { target: 'integer', after: 'jsonb', size: 'integer' },
  returns: result.list(lackingCue),
  access: 'read',
  settings: { enable_sort: 'off' },
  declare: sql`after mnemosyne.cue_vectors := ${vectorKey('_after')};`,
  body: sql`
    PERFORM mnemosyne.require_reembed_target(_target, _generation);
    -- Reads all scopes.
    RETURN array_to_json(ARRAY(
      SELECT ${lackingCue.of({
        key: cueKey.of({ scope: 'scope', reasonlet_id: 'reasonlet_id', cue_id: 'id::text' }),
        subjectId: 'subject_id',
        question: 'question',
      })}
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
  returns: result.number,
  access: 'maintain',
  declare: sql`
    cue mnemosyne.cue_vectors;
    status mnemosyne.reasonlet_status;
    held record;
    new_sketch bit varying;
    is_dormant boolean;
    new_tier mnemosyne.search_tier;
    stored integer := 0;`,
  body: sql`
    PERFORM mnemosyne.lock_reembed();
    PERFORM mnemosyne.require_reembed_target(_target, _generation);
    FOR i IN 1 .. jsonb_array_length(_keys) LOOP
      cue := ${vectorKey('_keys -> (i - 1)')};
      -- Citus would copy the whole array for each statement that names it.
      cue.embedding := _embeddings[i];
      new_sketch := _sketches[i];
      status := mnemosyne.hold_cue(cue.scope, cue.reasonlet_id, cue.cue_id);
      CONTINUE WHEN status IS NULL;
      CONTINUE WHEN NOT mnemosyne.fence_reviews(cue.scope, cue.reasonlet_id);

      SELECT intent, provisional INTO held FROM mnemosyne.cues
      WHERE (scope, reasonlet_id, id) = (cue.scope, cue.reasonlet_id, cue.cue_id);
      INSERT INTO mnemosyne.cue_vectors (scope, reasonlet_id, cue_id, generation, intent, embedding)
      VALUES (cue.scope, cue.reasonlet_id, cue.cue_id, _target, held.intent, cue.embedding)
      ON CONFLICT DO NOTHING;
      CONTINUE WHEN NOT FOUND;

      is_dormant := ${isDormant('held.provisional', 'cue.scope', 'cue.reasonlet_id')};
      new_tier := ${tierFor('status', 'NOT is_dormant AND mnemosyne.is_large_scope(cue.scope, _generation)')};
      INSERT INTO mnemosyne.cue_sketches (
        scope, reasonlet_id, cue_id, generation, intent, sketch, dormant, tier)
      VALUES (cue.scope, cue.reasonlet_id, cue.cue_id, _target, held.intent, new_sketch,
              is_dormant, new_tier);
      stored := stored + 1;
    END LOOP;
    RETURN to_json(stored);`,
});

export const routines = [holdCue, fenceReviews, readLackingRoutine, storeVectorsRoutine];
