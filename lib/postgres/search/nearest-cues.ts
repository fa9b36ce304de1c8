import { sql } from '../connection/routine.js';
import { SKETCH_BITS } from './sketch.js';
import { INDEXED_SCOPE, MATCHES_INTENT, SAMPLE_RATE, sampleOf, WITHOUT_SORTING } from './tiers.js';

/** Each cue that a walk of the HNSW index passes costs about as much as scanning this many. */
const WALK_COST = 20;
/** A walk that may find too few of the scope's cues must be this many times cheaper than a scan. */
const TRIAL_WALK_MARGIN = 5;

const DISTANCE = sql`s.sketch <~> _sketch`;

/** The cues up to `cutoff`, in an `order` that picks the index: see {@link WITHOUT_SORTING}. */
const scan = (tiers: string, order: string, sketch = 'NULL::"bit"') => sql`
  SELECT s.reasonlet_id, s.cue_id, ${sketch}, ${DISTANCE} FROM mnemosyne.cue_sketches s
  WHERE (scope, generation) = (_scope, _generation) AND ${MATCHES_INTENT}
    AND ${DISTANCE} <= cutoff AND ${tiers}
  ORDER BY ${order}`;

/** The indexed cues whose sketches sort at or beside the question's. */
const lookUp = (comparison: string, direction: string, limit: string) => sql`(
  SELECT s.reasonlet_id, s.cue_id, s.sketch, s.intent FROM mnemosyne.cue_sketches s
  WHERE (scope, generation) = (_scope, _generation) AND tier = 'indexed' AND NOT dormant
    AND s.sketch ${comparison} _sketch
  ORDER BY s.sketch ${direction} LIMIT ${limit})`;

/**
 * The `_size` cues with the nearest sketches, and perhaps more, in no order. This is the one place
 * that chooses between a scan of the scope and a walk of the HNSW index.
 *
 * A search asks again until it has enough, so `_for_search` it gets about as many: all that lie
 * nearer than a last row, which has only a distance. Dormant cues are among them, and sketches may be
 * left out. With `_is_trial`, a walk may stop after `_size` cues of any scope or intent. That is
 * enough wherever the others' cues lie farther away than the results.
 */
const nearestCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.nearest_cues(
    _scope text, _generation integer, _sketch bit, _intent text, _size integer,
    _for_search boolean DEFAULT false, _is_trial boolean DEFAULT false,
    _radius float8 DEFAULT ${SKETCH_BITS}
  ) RETURNS TABLE (reasonlet_id uuid, cue_id bigint, sketch bit, distance float8)
  LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  DECLARE
    cues float8;
    indexed float8;
    wanted float8;
    sample_distances float8[];
    walk record;
    walked_to float8;
    cutoff float8;
    scanned_to float8;
    scanned integer;
  BEGIN
    SELECT count(*) * ${SAMPLE_RATE}, count(*) FILTER (WHERE tier = 'indexed') * ${SAMPLE_RATE},
           count(*) FILTER (WHERE tier = 'indexed' AND ${MATCHES_INTENT}) * ${SAMPLE_RATE},
           array_agg(${DISTANCE} ORDER BY ${DISTANCE})
             FILTER (WHERE tier <> 'hidden' AND ${MATCHES_INTENT})
    INTO cues, indexed, wanted, sample_distances FROM ${sampleOf()} s;

    -- A scope that has shrunk is scanned again, which misses nothing.
    IF cues >= ${INDEXED_SCOPE} AND wanted > 0 THEN
      _is_trial := _is_trial AND _size * ${WALK_COST * TRIAL_WALK_MARGIN} < indexed;
      -- A full walk also passes the cues of other scopes and intents.
      IF _is_trial OR _size * ${WALK_COST} < indexed * least(1, wanted / mnemosyne.cues_in_index()) THEN
        walk := mnemosyne.walk_index(_scope, _generation, _sketch, _intent, _size, _is_trial);
        walked_to := walk.farthest;
      END IF;
    END IF;

    IF walked_to IS NOT NULL THEN
      -- A walk can miss a cue, but the question itself must be found. Its sketch sorts at the place
      -- of the question's, or right beside it if the model's vectors vary in the last digits.
      RETURN QUERY
      SELECT s.*, ${DISTANCE}
      FROM unnest(walk.reasonlet_ids, walk.cue_ids, walk.sketches) s (reasonlet_id, cue_id, sketch)
      UNION ALL
      SELECT s.reasonlet_id, s.cue_id, s.sketch, ${DISTANCE} FROM (
        ${lookUp('=', 'ASC', '_size')}
        UNION ALL ${lookUp('<', 'DESC', '1')}
        UNION ALL ${lookUp('>', 'ASC', '1')}
      ) s
      WHERE ${MATCHES_INTENT} AND ${DISTANCE} <= walked_to
        AND array_position(walk.cue_ids, s.cue_id) IS NULL;
    END IF;

    -- After a walk, only the cues outside the index are left to scan. Otherwise the sample gives a
    -- cut-off that leaves a few times _size, since sorting them all would add half to the cost.
    cutoff := coalesce(walked_to, least(_radius, sample_distances[2 + 2 * _size / ${SAMPLE_RATE}]));

    IF _for_search THEN
      IF walked_to IS NULL THEN
        RETURN QUERY ${scan(`tier <> 'hidden'`, 's.cue_id')};
      ELSE
        RETURN QUERY ${scan(`tier = 'scanned'`, 'intent')};
      END IF;
      distance := coalesce(walked_to, floor(cutoff) + 1);
      RETURN NEXT;
      RETURN;
    END IF;

    LOOP
      RETURN QUERY
      SELECT * FROM (${scan(
        sql`tier <> 'hidden' AND NOT dormant AND (${DISTANCE} <= scanned_to) IS NOT TRUE
          AND tier <= CASE WHEN walked_to IS NULL THEN 'indexed' ELSE 'scanned' END::mnemosyne.search_tier`,
        'tier, s.sketch',
        's.sketch',
      )} OFFSET 0) near ORDER BY 4, 2 LIMIT _size;
      GET DIAGNOSTICS scanned = ROW_COUNT;
      EXIT WHEN scanned = _size OR cutoff IN (walked_to, _radius);
      -- The cut-off left too few, so the rest is scanned too.
      scanned_to := cutoff;
      cutoff := _radius;
    END LOOP;
  END $$;`;

export const routines = [nearestCues];
