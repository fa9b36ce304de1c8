import { sql } from '../connection/routine.js';
import { BY_PARTIAL_INDEX, WITHOUT_SORTING } from './tiers.js';

export const MATCHES_INTENT = sql`(_intent IS NULL OR intent = _intent)`;

const QUERY_PARAMETERS = sql`_scope text, _generation integer, _sketch bit, _intent text`;

/**
 * A shortlist is Reasonlets by the Hamming distance of their nearest sketch, nearest first. Any
 * that it leaves out are at least `reach` away.
 */
const SHORTLIST = sql`_size integer, OUT ids uuid[], OUT distances float8[], OUT reach float8`;

function sketches(tier: string): string {
  return sql`
    SELECT reasonlet_id, sketch <~> _sketch AS distance FROM mnemosyne.cue_sketches
    WHERE (scope, generation) = (_scope, _generation) AND ${tier} AND ${MATCHES_INTENT}`;
}

function within(radius: string, rows: string): string {
  return sql`SELECT * FROM (${rows}) cues WHERE distance <= ${radius}`;
}

function takeNearest(rows: string): string {
  return sql`
    SELECT array_agg(reasonlet_id), array_agg(distance) INTO ids, distances
    FROM (${rows} ORDER BY distance LIMIT _size) nearest;`;
}

const WITHIN_CUTOFF = within('_cutoff', sketches(`tier <> 'hidden'`));

/**
 * Sorting would be a third of a scan's cost, so sketches beyond `_cutoff` are dropped first.
 * Grouping pays only where Reasonlets have several cues. Without it, an id may repeat.
 */
const shortlistByScan = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.shortlist_by_scan(
    ${QUERY_PARAMETERS}, _cutoff float8, _grouped boolean, ${SHORTLIST}
  ) LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  BEGIN
    IF _grouped THEN
      ${takeNearest(sql`
        SELECT reasonlet_id, min(distance) AS distance FROM (${WITHIN_CUTOFF}) cues
        GROUP BY reasonlet_id`)}
    ELSE
      ${takeNearest(WITHIN_CUTOFF)}
    END IF;
    reach := coalesce(distances[_size], floor(_cutoff) + 1);
  END $$;`;

/**
 * From the `_size` nearest sketches in the HNSW index. Without sorting, the planner has only that
 * index to choose. A walk that ends early was cut short, and vouches for nothing.
 *
 * The hnsw settings are restored by hand: a SET clause for them would need a superuser in any
 * session that has not loaded pgvector, such as that of pg_restore.
 */
const shortlistByIndex = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.shortlist_by_index(
    ${QUERY_PARAMETERS}, _ef_search integer, ${SHORTLIST}
  ) LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  DECLARE
    ef_search text := current_setting('hnsw.ef_search');
    iterative_scan text := current_setting('hnsw.iterative_scan');
  BEGIN
    PERFORM set_config('hnsw.ef_search', _ef_search::text, true),
            set_config('hnsw.iterative_scan', 'relaxed_order', true);

    SELECT array_agg(reasonlet_id), array_agg(distance),
           CASE WHEN sum(cues) = _size THEN max(farthest) ELSE 0 END
    INTO ids, distances, reach
    FROM (
      SELECT reasonlet_id, min(distance) AS distance, max(distance) AS farthest, count(*) AS cues
      FROM (${sketches(`tier = 'indexed'`)} ORDER BY distance LIMIT _size) walked
      GROUP BY reasonlet_id ORDER BY 2
    ) nearest;

    PERFORM set_config('hnsw.ef_search', ef_search, true),
            set_config('hnsw.iterative_scan', iterative_scan, true);
  END $$;`;

/** The Reasonlets with a sketch within `_radius` that is not in the HNSW index yet. */
const unindexedWithin = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.unindexed_within(${QUERY_PARAMETERS}, _radius float8)
  RETURNS uuid[] LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  BEGIN
    RETURN array_agg(reasonlet_id)
    FROM (${within('_radius', sql`${sketches(`tier = 'scanned'`)} ${BY_PARTIAL_INDEX}`)}) near;
  END $$;`;

export const routines = [shortlistByScan, shortlistByIndex, unindexedWithin];
