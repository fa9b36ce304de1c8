import { sql } from '../connection/routine.js';
import { SKETCH_BITS } from './sketch.js';
import { MATCHES_INTENT, SAMPLE_RATE, sampleOf, WITHOUT_SORTING } from './tiers.js';

/** In standard deviations. At 2, even a cue right at the cut-off is found 97.7 times in 100. */
const RADIUS_MARGIN = 2;
/** Scoring this many cues costs a few times the statement that does it. */
const BATCH_CUES = 256;

/** The Hamming distance within which the sketch of a cue at least this similar should lie. */
const sketchRadius = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.sketch_radius(_similarity float8, _dimensions integer)
  RETURNS float8 LANGUAGE plpgsql IMMUTABLE AS $$
  DECLARE
    flip float8 := acos(least(greatest(_similarity, -1), 1)) / pi();
    spread float8 := sqrt(${SKETCH_BITS} * flip * (1 - flip));
  BEGIN
    -- The bits of a whole rotation are not independent, which narrows the spread by this much.
    IF _dimensions <= ${SKETCH_BITS} THEN
      spread := spread * (0.77 + 0.23 * _similarity * _similarity);
    END IF;
    RETURN least(${SKETCH_BITS} * flip + ${RADIUS_MARGIN} * spread + 1, ${SKETCH_BITS});
  END $$;`;

/**
 * The `_limit` active Reasonlets with the most similar cues, best first.
 *
 * The nearest sketches choose which Reasonlets to score, and their vectors give the score. The worst
 * result so far sets a radius, and the search ends only when it has read every sketch within it. So
 * data that is hard for sketches costs time, and not accuracy. Only the HNSW index can miss a cue.
 */
const nearestReasonlets = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.nearest_reasonlets(
    _scope text, _generation integer, _embedding vector, _sketch bit, _intent text, _limit integer,
    OUT ids uuid[], OUT similarities float8[]
  ) LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  DECLARE
    cues_each float8 := (
      SELECT count(*)::float8 / count(DISTINCT reasonlet_id)
      FROM (SELECT reasonlet_id FROM mnemosyne.cues WHERE scope = _scope
            ORDER BY reasonlet_id LIMIT 64) first_cues);
    -- Measured to be enough for most queries. The rest go round again for more cues.
    size integer := 30 + _limit * (2 + 0.6 * cues_each);
    radius float8 := ${SKETCH_BITS};
    scored uuid[];
    shortlist uuid[];
    distances float8[];
    taken integer;
    batch_end integer;
  BEGIN
    LOOP
      -- The last entry only says how far the shortlist reaches: no nearer Reasonlet is left out.
      SELECT array_agg(reasonlet_id), array_agg(distance) INTO shortlist, distances
      FROM (
        SELECT reasonlet_id, min(distance) AS distance
        FROM mnemosyne.nearest_cues(_scope, _generation, _sketch, _intent, size,
                                    _for_search => true, _is_trial => scored IS NULL, _radius => radius)
        WHERE scored IS NULL OR reasonlet_id IS NULL OR reasonlet_id NOT IN (SELECT unnest(scored))
        GROUP BY reasonlet_id ORDER BY distance, reasonlet_id LIMIT size + 1
      ) nearest;

      -- Each batch narrows the radius, and so what is left to score.
      taken := 0;
      LOOP
        batch_end := least(
          cardinality(shortlist) - 1, width_bucket(radius, distances),
          taken + ceil(CASE WHEN similarities[_limit] IS NULL
                       THEN _limit * (1 + 0.5 / cues_each) ELSE ${BATCH_CUES} / cues_each END));
        EXIT WHEN batch_end <= taken;

        SELECT array_agg(id), array_agg(similarity) INTO ids, similarities
        FROM (
          SELECT unnest(ids) AS id, unnest(similarities) AS similarity
          UNION ALL
          SELECT id, (SELECT -min(embedding <#> _embedding) FROM mnemosyne.cue_vectors
                      WHERE (scope, reasonlet_id, generation) = (_scope, id, _generation)
                        AND ${MATCHES_INTENT})
          FROM (SELECT unnest(shortlist[taken + 1 : batch_end]) AS id) fresh
          ORDER BY similarity DESC, id LIMIT _limit
        ) best;
        taken := batch_end;
        radius := mnemosyne.sketch_radius(coalesce(similarities[_limit], -1), vector_dims(_embedding));
      END LOOP;

      EXIT WHEN distances[cardinality(distances)] > radius;
      scored := scored || shortlist[:taken];
      size := greatest(2 * size, CASE WHEN similarities[_limit] IS NOT NULL THEN (
        SELECT (count(*) + 1) * ${SAMPLE_RATE} FROM ${sampleOf()} sample
        WHERE tier <> 'hidden' AND ${MATCHES_INTENT} AND sketch <~> _sketch <= radius) END);
    END LOOP;
  END $$;`;

export const routines = [sketchRadius, nearestReasonlets];
