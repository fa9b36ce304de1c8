import { sql } from '../connection/routine.js';
import { matchesIntent } from './hnsw.js';
import { SKETCH_BITS } from './sketch.js';
import {
  INDEXED_SCOPE,
  LARGEST_SAMPLED_SCOPE,
  SAMPLE_RATE,
  sampleOf,
  WITHOUT_SORTING,
} from './tiers.js';

/** Up to this many cues, reading every vector is as quick as choosing among them. */
const SMALL_SCOPE = 256;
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

/** The exact answer for a scope of few cues. `ids` is null if the scope has more. */
const nearestInSmallScope = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.nearest_in_small_scope(
    _scope text, _generation integer, _embedding vector, _intent text, _limit integer,
    OUT ids uuid[], OUT similarities float8[]
  ) LANGUAGE plpgsql STABLE AS $$
  DECLARE
    cues integer;
    hidden uuid[];
  BEGIN
    SELECT count(*), coalesce(array_agg(reasonlet_id) FILTER (WHERE tier = 'hidden'), '{}')
    INTO cues, hidden
    FROM (SELECT reasonlet_id, tier FROM mnemosyne.cue_sketches
          WHERE (scope, generation) = (_scope, _generation) LIMIT ${SMALL_SCOPE + 1}) first_cues;
    IF cues > ${SMALL_SCOPE} THEN
      RETURN;
    END IF;

    SELECT coalesce(array_agg(id), '{}'), array_agg(similarity) INTO ids, similarities
    FROM (
      SELECT reasonlet_id AS id, -min(embedding <#> _embedding) AS similarity
      FROM mnemosyne.cue_vectors
      -- "+ 0" keeps this one range of the index, where PostgreSQL 18 would skip along it.
      WHERE scope = _scope AND generation + 0 = _generation AND ${matchesIntent('_intent')}
        AND reasonlet_id <> ALL (hidden)
      GROUP BY reasonlet_id ORDER BY similarity DESC, id LIMIT _limit
    ) best;
  END $$;`;

/** Scores the Reasonlets of `_batch` that are not yet `_seen`, and keeps the best `_limit` so far. */
const scoreBatch = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.score_batch(
    _scope text, _generation integer, _embedding vector, _intent text, _limit integer,
    _batch uuid[], _seen uuid[], INOUT ids uuid[], INOUT similarities float8[]
  ) LANGUAGE plpgsql STABLE AS $$
  BEGIN
    SELECT array_agg(id), array_agg(similarity) INTO ids, similarities
    FROM (
      SELECT unnest(ids) AS id, unnest(similarities) AS similarity
      UNION ALL
      SELECT id, (SELECT -min(embedding <#> _embedding) FROM mnemosyne.cue_vectors
                  WHERE (scope, reasonlet_id, generation) = (_scope, fresh.id, _generation)
                    AND ${matchesIntent('_intent')})
      FROM (SELECT unnest(_batch) AS id EXCEPT SELECT unnest(_seen)) fresh
      ORDER BY similarity DESC, id LIMIT _limit
    ) best;
  END $$;`;

/**
 * The `_limit` active Reasonlets with the most similar cues, best first.
 *
 * Sketches choose which Reasonlets to score, and their vectors give the score. The worst result so
 * far sets a radius, and the search ends only when every sketch within it was looked at. So data
 * that is hard for sketches costs time, and not accuracy. Only the HNSW index can miss a cue.
 */
const nearestReasonlets = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.nearest_reasonlets(
    _scope text, _generation integer, _embedding vector, _sketch bit, _intent text, _limit integer,
    OUT ids uuid[], OUT similarities float8[]
  ) LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  DECLARE
    cues float8;
    indexed_cues float8;
    wanted_cues float8;
    sample_distances float8[];
    cues_each float8;
    share float8;
    glances boolean;
    by_index boolean;
    size integer;
    shortlist record;
    best record;
    seen uuid[] := '{}';
    radius float8 := ${SKETCH_BITS + 1};
    reached float8 := -1;
    batch_start integer;
    batch_end integer;
    unindexed uuid[];
  BEGIN
    SELECT count(*) * ${SAMPLE_RATE},
           count(*) FILTER (WHERE tier = 'indexed') * ${SAMPLE_RATE},
           count(*) FILTER (WHERE tier = 'indexed' AND ${matchesIntent('_intent')}) * ${SAMPLE_RATE},
           coalesce(array_agg(sketch <~> _sketch ORDER BY sketch <~> _sketch)
                      FILTER (WHERE tier <> 'hidden' AND ${matchesIntent('_intent')}), '{}')
    INTO cues, indexed_cues, wanted_cues, sample_distances
    FROM ${sampleOf('_scope', '_generation', LARGEST_SAMPLED_SCOPE)} sample;

    -- The sample is too coarse to tell a small scope, so one that may be small is counted.
    IF cues < ${8 * SMALL_SCOPE} THEN
      best := mnemosyne.nearest_in_small_scope(_scope, _generation, _embedding, _intent, _limit);
      IF best.ids IS NOT NULL THEN
        ids := best.ids;
        similarities := best.similarities;
        RETURN;
      END IF;
    END IF;

    SELECT count(*)::float8 / count(DISTINCT reasonlet_id) INTO cues_each
    FROM (SELECT reasonlet_id FROM mnemosyne.cues WHERE scope = _scope
          ORDER BY reasonlet_id LIMIT 64) first_cues;
    -- A scope that has shrunk is scanned again, which misses nothing.
    IF cues >= ${INDEXED_SCOPE} AND wanted_cues > 0 THEN
      share := mnemosyne.index_share(wanted_cues);
    END IF;
    -- Measured to be enough for most queries. The rest go round again with a longer shortlist.
    size := 30 + _limit * (2 + 0.6 * cues_each);
    -- Cues of other scopes or intents lengthen a walk only if they lie within the radius. So where it
    -- costs little beside a scan, the first walk is as short as if there were none.
    glances := share IS NOT NULL AND 4 * size * ${HNSW_RESULT_COST} < indexed_cues;

    LOOP
      by_index := glances OR (size / share * ${HNSW_RESULT_COST} < indexed_cues) IS TRUE;
      IF by_index THEN
        shortlist := mnemosyne.shortlist_by_index(
          _scope, _generation, _sketch, _intent,
          least(CASE WHEN glances THEN size ELSE size / share END, 1000)::integer, size, glances);
        glances := false;
      ELSE
        -- By the sample, this cut-off leaves a few times as many cues as are wanted.
        shortlist := mnemosyne.shortlist_by_scan(
          _scope, _generation, _sketch, _intent,
          least(radius, sample_distances[2 + 2 * size / ${SAMPLE_RATE}]), cues_each >= 2, size);
      END IF;

      -- Each batch narrows the radius, and so what is left to score. What an earlier shortlist
      -- reached is nearly all scored, and goes in the first batch.
      batch_start := 1;
      WHILE shortlist.ids IS NOT NULL LOOP
        batch_end := batch_start - 1 + CASE WHEN similarities[_limit] IS NULL
          THEN ceil(_limit * (1 + 0.5 / cues_each)) ELSE ceil(${BATCH_CUES} / cues_each) END;
        batch_end := greatest(batch_end, width_bucket(reached, shortlist.distances));
        batch_end := least(batch_end, width_bucket(radius, shortlist.distances));
        EXIT WHEN batch_end < batch_start;

        best := mnemosyne.score_batch(_scope, _generation, _embedding, _intent, _limit,
                                      shortlist.ids[batch_start : batch_end], seen, ids, similarities);
        ids := best.ids;
        similarities := best.similarities;
        seen := seen || shortlist.ids[batch_start : batch_end];
        radius := mnemosyne.sketch_radius(coalesce(similarities[_limit], -1), vector_dims(_embedding));
        batch_start := batch_end + 1;
      END LOOP;

      reached := shortlist.reach;
      EXIT WHEN reached > radius;
      size := greatest(2 * size, CASE WHEN similarities[_limit] IS NOT NULL
        THEN (width_bucket(radius, sample_distances) + 1) * ${SAMPLE_RATE} END);
    END LOOP;

    IF by_index THEN
      unindexed := mnemosyne.unindexed_within(_scope, _generation, _sketch, _intent, radius);
    END IF;
    IF cardinality(unindexed) > 0 THEN
      best := mnemosyne.score_batch(
        _scope, _generation, _embedding, _intent, _limit, unindexed, seen, ids, similarities);
      ids := best.ids;
      similarities := best.similarities;
    END IF;
  END $$;`;

export const routines = [sketchRadius, nearestInSmallScope, scoreBatch, nearestReasonlets];
