import { sql } from '../connection/routine.js';
import { tierFor } from '../search/tiers.js';
import { IS_DORMANT } from './dormant-cues.js';

const LEARNED_CUES_PER_REASONLET = 128;
/** A subject may hold this many learned cues more than all other subjects together. */
const SUBJECT_ALLOWANCE = 8;

const STATUS_OF_CUE = sql`(
  SELECT status FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, cue.reasonlet_id))`;

// The caller of each function here holds the lock on the Reasonlet's metrics.

const insertCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.insert_cues(
    _cues mnemosyne.cues[], _generation integer, _embeddings vector[], _sketches bit[]
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    _scope text COLLATE "C" := _cues[1].scope;
    ids bigint[];
  BEGIN
    PERFORM mnemosyne.require_cues_open();
    WITH inserted AS (
      INSERT INTO mnemosyne.cues (scope, reasonlet_id, created_at, execution_id, redundancy,
                                  provisional, definition_key, subject_id, intent, question, turn)
      SELECT scope, reasonlet_id, created_at, execution_id, coalesce(redundancy, -1),
             provisional IS TRUE, definition_key, subject_id, intent, question, turn
      FROM unnest(_cues)
      RETURNING id
    )
    SELECT array_agg(id ORDER BY id) INTO ids FROM inserted;

    INSERT INTO mnemosyne.cue_vectors (scope, reasonlet_id, cue_id, generation, intent, embedding)
    SELECT scope, reasonlet_id, ids[ordinality], _generation, intent, _embeddings[ordinality]
    FROM unnest(_cues) WITH ORDINALITY cue;

    INSERT INTO mnemosyne.cue_sketches (
      scope, reasonlet_id, cue_id, generation, tier, sketch, intent, dormant)
    SELECT scope, reasonlet_id, ids[ordinality], _generation, ${tierFor(STATUS_OF_CUE)},
           _sketches[ordinality], intent, ${IS_DORMANT}
    FROM unnest(_cues) WITH ORDINALITY cue;
  END $$;`;

/**
 * Drops provisional cues, and learned ones that leave no `_room` for more: first those of whoever
 * holds the most beyond their allowance, and then the most redundant.
 */
const trimCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.trim_cues(_scope text, _reasonlet_id uuid, _room integer)
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    DELETE FROM mnemosyne.cues
    WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id) AND (provisional OR id = ANY (ARRAY(
      SELECT id FROM mnemosyne.cues
      WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id) AND definition_key IS NULL
      ORDER BY greatest(${SUBJECT_ALLOWANCE}, CASE WHEN subject_id IS NOT NULL THEN
                 row_number() OVER (PARTITION BY subject_id ORDER BY redundancy, id DESC) END),
               redundancy, id DESC
      OFFSET ${LEARNED_CUES_PER_REASONLET} - _room)));
  END $$;`;

/** If the subject has used up their share, their most redundant cue makes room for their next. */
const limitSubjectCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.limit_subject_cues(
    _scope text, _reasonlet_id uuid, _subject_id text
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    theirs bigint[];
    others integer;
  BEGIN
    SELECT array_agg(id ORDER BY redundancy DESC, id) FILTER (WHERE subject_id = _subject_id),
           count(*) FILTER (WHERE subject_id IS DISTINCT FROM _subject_id)
    INTO theirs, others
    FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id);

    IF others > 0 AND cardinality(theirs) >= others + ${SUBJECT_ALLOWANCE} THEN
      DELETE FROM mnemosyne.cues WHERE (scope, reasonlet_id, id) = (_scope, _reasonlet_id, theirs[1]);
    END IF;
  END $$;`;

export const routines = [insertCues, trimCues, limitSubjectCues];
