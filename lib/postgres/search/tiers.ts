import { sql } from '../connection/routine.js';

/** From about this many cues on, walking the HNSW graph can beat scanning the scope's sketches. */
const LARGE_SCOPE = 8_192;
/** Each HNSW insert takes a fraction of a millisecond, so a scope moves over without a stall. */
const PROMOTIONS_PER_CUE = 3;

export const SAMPLE_RATE = 256;

/**
 * The planner often prefers the primary key to a partial index, and then reads the whole scope.
 * Only the partial ones have this order, so in a function without sorting it must take them.
 */
export const BY_PARTIAL_INDEX = sql`ORDER BY intent`;
export const WITHOUT_SORTING = sql`SET enable_sort = off`;

/** One in {@link SAMPLE_RATE} of the scope's first `cues`, read from an index of their own. */
export function sampleOf(cues: number): string {
  return sql`(
    SELECT tier, intent, sketch FROM mnemosyne.cue_sketches
    WHERE (scope, generation) = (_scope, _generation) AND hashint8(cue_id) & 255 = 0
    ${BY_PARTIAL_INDEX} LIMIT ${cues / SAMPLE_RATE}
  ) sample`;
}

/** Only large scopes use the HNSW index: it would slow the writes of others and not serve them. */
const tierForNewCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.tier_for_new_cues(
    _scope text, _generation integer, _status mnemosyne.reasonlet_status
  ) RETURNS mnemosyne.search_tier LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  BEGIN
    IF _status <> 'active' THEN
      RETURN 'hidden';
    END IF;
    RETURN CASE WHEN count(*) * ${SAMPLE_RATE} < ${LARGE_SCOPE} THEN 'scanned' ELSE 'indexed' END
    FROM ${sampleOf(LARGE_SCOPE)};
  END $$;`;

/**
 * For each of `_added` cues, moves a few older ones of a large scope into the index. It locks out of
 * order, so call it last. It reads past all that its transaction has moved, so call it once a batch.
 */
const promoteCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.promote_cues(
    _scope text, _generation integer, _new_tier mnemosyne.search_tier, _added integer
  ) RETURNS void LANGUAGE plpgsql ${WITHOUT_SORTING} AS $$
  BEGIN
    IF _new_tier = 'indexed' THEN
      UPDATE mnemosyne.cue_sketches SET tier = 'indexed'
      WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM mnemosyne.cue_sketches
        WHERE (scope, generation) = (_scope, _generation) AND tier = 'scanned'
        ${BY_PARTIAL_INDEX} LIMIT ${PROMOTIONS_PER_CUE} * _added FOR NO KEY UPDATE SKIP LOCKED));
    END IF;
  END $$;`;

export const routines = [tierForNewCues, promoteCues];
