import { HNSW_INDEX } from '../../../migrations/hnsw-index.js';
import { sql } from '../connection/routine.js';
import { MATCHES_INTENT } from './shortlist.js';
import { SKETCH_BITS } from './sketch.js';
import { SAMPLE_RATE, sampleOf, WITHOUT_SORTING } from './tiers.js';

/** Up to this many cues, reading every vector is as quick as choosing among them. */
const SMALL_SCOPE = 256;
/** A larger scope is planned for as if it had this many cues. */
const SAMPLED_CUES = 2 ** 20;
/** In standard deviations. At 2, even a cue right at the cut-off is found 97.7 times in 100. */
const RADIUS_MARGIN = 2;
/** One result of an HNSW walk costs about as much as scanning this many sketches. */
const HNSW_RESULT_COST = 25;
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
    RETURN ${SKETCH_BITS} * flip + ${RADIUS_MARGIN} * spread + 1;
  END $$;`;

/** The part of the HNSW index that `_cues` make up. An entry's size follows from `m`. */
const indexShare = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.index_share(_cues float8) RETURNS float8
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN least(1, _cues * (232 + 12 * value::integer)
                    / pg_relation_size('mnemosyne.${HNSW_INDEX}'))
    FROM mnemosyne.settings WHERE key = 'hnsw_m';
  END $$;`;

/** Keeps the best `_limit` of the `(id, similarity)` rows that `scored` selects. */
function keepBest(scored: string): string {
  return sql`
    SELECT array_agg(id), array_agg(similarity) INTO ids, similarities
    FROM (SELECT * FROM (${scored}) scored ORDER BY similarity DESC, id LIMIT _limit) best;`;
}

/** Merges the exact similarities of the Reasonlets in `batch` into the best so far. */
const SCORE_BATCH = sql`
  ${keepBest(sql`
    SELECT unnest(ids) AS id, unnest(similarities) AS similarity
    UNION ALL
    SELECT id, (SELECT -min(embedding <#> _embedding) FROM mnemosyne.cue_vectors
                WHERE (scope, reasonlet_id, generation) = (_scope, fresh.id, _generation)
                  AND ${MATCHES_INTENT})
    FROM (SELECT unnest(batch) AS id EXCEPT SELECT unnest(seen)) fresh`)}
  seen := seen || batch;
  radius := mnemosyne.sketch_radius(greatest(similarities[_limit], _floor), vector_dims(_embedding));`;

/** Sizes the scope from its sample, and keeps the sample's distances to the query, nearest first. */
const READ_SAMPLE = sql`
  SELECT count(*) * ${SAMPLE_RATE},
         count(*) FILTER (WHERE tier = 'indexed' AND ${MATCHES_INTENT}) * ${SAMPLE_RATE},
         coalesce(array_agg(sketch <~> _sketch ORDER BY sketch <~> _sketch)
                    FILTER (WHERE tier <> 'hidden' AND ${MATCHES_INTENT}), '{}')
  INTO cues, indexed, sampled FROM ${sampleOf(SAMPLED_CUES)};`;

/** The sample is too coarse to tell a small scope, so one that may be is counted. */
const RETURN_IF_SMALL = sql`
  IF cues < ${8 * SMALL_SCOPE} THEN
    SELECT count(*), coalesce(array_agg(reasonlet_id) FILTER (WHERE tier = 'hidden'), '{}')
    INTO cues, hidden
    FROM (SELECT reasonlet_id, tier FROM mnemosyne.cue_sketches
          WHERE (scope, generation) = (_scope, _generation) LIMIT ${SMALL_SCOPE + 1}) first_cues;
  END IF;
  IF cues <= ${SMALL_SCOPE} THEN
    -- "+ 0" keeps this one range of the index, where PostgreSQL 18 would skip along it.
    ${keepBest(sql`
      SELECT reasonlet_id AS id, -min(embedding <#> _embedding) AS similarity
      FROM mnemosyne.cue_vectors
      WHERE scope = _scope AND generation + 0 = _generation AND ${MATCHES_INTENT}
        AND reasonlet_id <> ALL (hidden)
      GROUP BY reasonlet_id`)}
    RETURN;
  END IF;`;

/** Looks at about `size` cues, the cheaper way. A scan's cut-off leaves it a few times that many. */
const DRAW_SHORTLIST = sql`
  by_index := indexed > 0 AND size / share * ${HNSW_RESULT_COST} < indexed;
  IF by_index THEN
    shortlist := mnemosyne.shortlist_by_index(
      _scope, _generation, _sketch, _intent, least(size / share, 1000)::integer, size);
  ELSE
    shortlist := mnemosyne.shortlist_by_scan(
      _scope, _generation, _sketch, _intent,
      least(radius, sampled[2 + 2 * size / ${SAMPLE_RATE}]), cues_each >= 2, size);
  END IF;`;

/**
 * Each batch narrows the radius, and so what is left to score. What an earlier shortlist `reached`
 * is nearly all scored, and goes as one batch.
 */
const SCORE_SHORTLIST = sql`
  taken := 0;
  WHILE shortlist.ids IS NOT NULL LOOP
    upto := greatest(width_bucket(reached, shortlist.distances), taken + CASE
      WHEN similarities[_limit] IS NULL THEN ceil(_limit * (1 + 0.5 / cues_each))
      ELSE ceil(${BATCH_CUES} / cues_each) END);
    upto := least(upto, width_bucket(radius, shortlist.distances));
    EXIT WHEN upto <= taken;
    batch := shortlist.ids[taken + 1 : upto];
    ${SCORE_BATCH}
    taken := upto;
  END LOOP;
  reached := shortlist.reach;`;

/**
 * The `_limit` active Reasonlets with the most similar cues, best first. Those below `_floor` may
 * be left out.
 *
 * Sketches choose which Reasonlets to score, and their vectors give the score. The worst result so
 * far sets a radius, and the search ends only when every sketch within it was looked at. So data
 * that is hard for sketches costs time, and not recall. What an HNSW walk passes by stays unseen.
 */
const nearestReasonlets = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.nearest_reasonlets(
    _scope text, _generation integer, _embedding vector, _sketch bit, _intent text,
    _limit integer, _floor float8, OUT ids uuid[], OUT similarities float8[]
  ) LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  DECLARE
    cues float8;
    indexed float8;
    sampled float8[];
    hidden uuid[];
    cues_each float8;
    share float8;
    size integer;
    by_index boolean;
    shortlist record;
    reached float8 := -1;
    taken integer;
    upto integer;
    batch uuid[];
    seen uuid[] := '{}';
    radius float8 := mnemosyne.sketch_radius(_floor, vector_dims(_embedding));
  BEGIN
    ${READ_SAMPLE}
    ${RETURN_IF_SMALL}

    SELECT count(*)::float8 / count(DISTINCT reasonlet_id) INTO cues_each
    FROM (SELECT reasonlet_id FROM mnemosyne.cues WHERE scope = _scope
          ORDER BY reasonlet_id LIMIT 64) first_cues;
    IF indexed > 0 THEN
      share := mnemosyne.index_share(indexed);
    END IF;
    -- Measured to be enough for most queries. The rest go round again.
    size := 30 + _limit * (2 + 0.6 * cues_each);

    LOOP
      ${DRAW_SHORTLIST}
      ${SCORE_SHORTLIST}
      EXIT WHEN reached > radius;
      size := greatest(2 * size, CASE WHEN similarities[_limit] IS NOT NULL
        THEN (width_bucket(radius, sampled) + 1) * ${SAMPLE_RATE} END);
    END LOOP;

    IF by_index THEN
      batch := mnemosyne.unindexed_within(_scope, _generation, _sketch, _intent, radius);
      IF batch IS NOT NULL THEN
        ${SCORE_BATCH}
      END IF;
    END IF;
  END $$;`;

export const routines = [sketchRadius, indexShare, nearestReasonlets];
