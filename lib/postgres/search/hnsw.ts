import { HNSW_INDEX } from '../../../migrations/hnsw-index.js';
import { sql } from '../connection/routine.js';
import { MATCHES_INTENT, WITHOUT_SORTING } from './tiers.js';

/** The most that pgvector allows. A walk goes on from there, as an iterative scan. */
const LARGEST_EF_SEARCH = 1000;

/** How many cues of all scopes the index holds, going by its size. An entry's size follows from `m`. */
const cuesInIndex = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.cues_in_index() RETURNS float8 LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN pg_relation_size('mnemosyne.${HNSW_INDEX}') / (232 + 12 * value::float8)
    FROM mnemosyne.settings WHERE key = 'hnsw_m';
  END $$;`;

/**
 * The scope's cues among about the `_size` nearest in the HNSW index, which is the only plan without
 * a sort. Those of other scopes and intents count towards `_size` only with `_counts_others`.
 * `farthest` is how far it went, and is null if it ended early and so may have missed nearer cues.
 *
 * The hnsw settings are restored by hand: a SET clause for them would need a superuser in any
 * session that has not loaded pgvector, such as that of pg_restore.
 */
const walkIndex = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.walk_index(
    _scope text, _generation integer, _sketch bit, _intent text, _size integer,
    _counts_others boolean,
    OUT reasonlet_ids uuid[], OUT cue_ids bigint[], OUT sketches bit[], OUT farthest float8
  ) LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  DECLARE
    ef_search text := current_setting('hnsw.ef_search');
    iterative_scan text := current_setting('hnsw.iterative_scan');
    -- Assigning a setting's new value is quicker than PERFORM, which runs a query.
    changed text;
  BEGIN
    changed := set_config('hnsw.ef_search', least(_size, ${LARGEST_EF_SEARCH})::text, true);
    changed := set_config(
      'hnsw.iterative_scan', CASE WHEN _counts_others THEN 'off' ELSE 'relaxed_order' END, true);

    SELECT array_agg(reasonlet_id), array_agg(cue_id), array_agg(sketch),
           CASE WHEN _counts_others OR count(*) = _size THEN coalesce(max(sketch <~> _sketch), 0) END
    INTO reasonlet_ids, cue_ids, sketches, farthest
    FROM (
      SELECT reasonlet_id, cue_id, sketch FROM mnemosyne.cue_sketches
      WHERE tier = 'indexed' AND (scope, generation) = (_scope, _generation) AND ${MATCHES_INTENT}
      ORDER BY sketch <~> _sketch LIMIT _size
    ) passed;

    changed := set_config('hnsw.ef_search', ef_search, true);
    changed := set_config('hnsw.iterative_scan', iterative_scan, true);
  END $$;`;

export const routines = [cuesInIndex, walkIndex];
