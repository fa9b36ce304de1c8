import { sql } from '../connection/routine.js';

export const MATCHES_INTENT = sql`(_intent IS NULL OR intent = _intent)`;

const SHORTLIST_SIGNATURE = sql`
  _scope text, _generation integer, _sketch bit, _intent text, _size integer,
  OUT ids uuid[], OUT distances float8[]`;

/** The `_size` Reasonlets with the nearest sketches, nearest first, from a scan of the scope. */
const shortlistByScan = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.shortlist_by_scan(${SHORTLIST_SIGNATURE})
  LANGUAGE plpgsql STABLE SET enable_hashagg = off AS $$
  BEGIN
    SELECT array_agg(reasonlet_id), array_agg(distance) INTO ids, distances
    FROM (
      SELECT reasonlet_id, min(sketch <~> _sketch) AS distance
      FROM mnemosyne.cue_sketches
      WHERE (scope, generation) = (_scope, _generation) AND tier <> 'hidden' AND ${MATCHES_INTENT}
      GROUP BY reasonlet_id
      ORDER BY distance LIMIT _size
    ) nearest;
  END $$;`;

/**
 * The Reasonlets of the `_size` nearest sketches in the HNSW index, nearest first and with
 * repeats. Without sorting, the planner has only that index to choose.
 *
 * The hnsw settings are restored by hand: a SET clause for them would need a superuser in any
 * session that has not loaded pgvector, such as that of pg_restore.
 */
const shortlistByIndex = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.shortlist_by_index(_ef_search integer, ${SHORTLIST_SIGNATURE})
  LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
  DECLARE
    ef_search text := current_setting('hnsw.ef_search');
    iterative_scan text := current_setting('hnsw.iterative_scan');
  BEGIN
    PERFORM set_config('hnsw.ef_search', _ef_search::text, true),
            set_config('hnsw.iterative_scan', 'relaxed_order', true);

    SELECT array_agg(reasonlet_id ORDER BY distance + 0, reasonlet_id),
           array_agg(distance ORDER BY distance + 0, reasonlet_id)
    INTO ids, distances
    FROM (
      SELECT reasonlet_id, sketch <~> _sketch AS distance
      FROM mnemosyne.cue_sketches
      WHERE (scope, generation) = (_scope, _generation) AND tier = 'indexed' AND ${MATCHES_INTENT}
      ORDER BY distance LIMIT _size
    ) nearest;

    PERFORM set_config('hnsw.ef_search', ef_search, true),
            set_config('hnsw.iterative_scan', iterative_scan, true);
  END $$;`;

/** Every Reasonlet with a sketch within `_radius`, optionally only outside the HNSW index. */
const reasonletsWithin = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.reasonlets_within(
    _scope text, _generation integer, _sketch bit, _intent text, _radius float8, _unindexed boolean
  ) RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
  BEGIN
    IF _unindexed THEN
      RETURN ${within(`tier = 'scanned'`)};
    END IF;
    RETURN ${within(`tier <> 'hidden'`)};
  END $$;`;

function within(tier: string): string {
  return sql`ARRAY(
    SELECT reasonlet_id FROM mnemosyne.cue_sketches
    WHERE (scope, generation) = (_scope, _generation) AND ${tier} AND ${MATCHES_INTENT}
      AND sketch <~> _sketch <= _radius)`;
}

export const routines = [shortlistByScan, shortlistByIndex, reasonletsWithin];
