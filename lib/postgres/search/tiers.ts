import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { IN_SCOPE } from '../shared/in-scope.js';

/*
 * A cue's `tier` says how searches reach it: `hidden` while its Reasonlet is not active, `scanned`
 * at first, and `indexed` once a large scope has moved it into the HNSW index as well.
 */

/** The tier of a cue whose Reasonlet has `status`. It enters the index later, unless `isIndexed`. */
export const tierFor = (status: string, isIndexed = 'false') => sql`
  CASE WHEN ${status} <> 'active' THEN 'hidden'
       WHEN ${isIndexed} THEN 'indexed' ELSE 'scanned' END::mnemosyne.search_tier`;

/** From about this many cues on, walking the HNSW graph can beat scanning the scope's sketches. */
export const INDEXED_SCOPE = 8_192;
/** Every search scans the cues that wait for the index, so writes let about this many wait. */
const MOST_WAITING_CUES = 32_768;
/** An HNSW insert takes under a millisecond, and a batch holds its rows meanwhile. */
const PROMOTION_BATCH = 96;

/** An index of its own holds one cue in this many, from which a scope's size is estimated. */
export const SAMPLE_RATE = 256;
/** A larger scope is planned for as if it had this many cues. */
const LARGEST_SAMPLED_SCOPE = 2 ** 20;

/**
 * The planner often prefers the primary key to a partial index, and then reads the whole scope. So
 * queries ask for an order that only the partial index has, in a function with this setting.
 */
export const WITHOUT_SORTING = sql`SET enable_sort = off`;

const isSampled = (s: string) => sql`hashint8(${s}.cue_id) & ${SAMPLE_RATE - 1} = 0`;

/** An `_intent` of null matches every cue. */
export const MATCHES_INTENT = sql`(_intent IS NULL OR intent = _intent)`;

/** A subquery for the sample of `_scope` in `_generation`, or of its first `cues`. */
export function sampleOf(cues = LARGEST_SAMPLED_SCOPE): string {
  return sql`(
    SELECT s.tier, s.intent, s.sketch FROM mnemosyne.cue_sketches s
    WHERE (scope, generation) = (_scope, _generation) AND ${isSampled('s')}
    ORDER BY s.intent LIMIT ${cues / SAMPLE_RATE}
  )`;
}

/** Only large scopes use the HNSW index, which would not serve the others. */
const isLargeScope = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.is_large_scope(_scope text, _generation integer)
  RETURNS boolean LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  BEGIN
    RETURN count(*) * ${SAMPLE_RATE} >= ${INDEXED_SCOPE}
    FROM ${sampleOf(INDEXED_SCOPE)} sample;
  END $$;`;

/** Moves up to `_count` cues into the index, and gives whether there were that many. */
const promoteCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.promote_cues(_scope text, _generation integer, _count integer)
  RETURNS boolean LANGUAGE plpgsql ${WITHOUT_SORTING} AS $$
  DECLARE
    moved integer;
  BEGIN
    UPDATE mnemosyne.cue_sketches SET tier = 'indexed'
    WHERE ${IN_SCOPE} AND ctid = ANY (ARRAY(
      SELECT ctid FROM mnemosyne.cue_sketches
      WHERE (scope, generation) = (_scope, _generation) AND tier = 'scanned' AND NOT dormant
      ORDER BY sketch LIMIT _count FOR NO KEY UPDATE SKIP LOCKED));
    GET DIAGNOSTICS moved = ROW_COUNT;
    RETURN moved = _count;
  END $$;`;

/**
 * Where no `Indexer` keeps up, as in a process that ends after each request, a write indexes more
 * cues than it `_added`. It locks out of order, so call it last.
 */
const limitWaitingCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.limit_waiting_cues(
    _scope text, _generation integer, _added integer
  ) RETURNS void LANGUAGE plpgsql ${WITHOUT_SORTING} AS $$
  BEGIN
    IF count(*) * ${SAMPLE_RATE} >= ${MOST_WAITING_CUES}
       FROM ${sampleOf()} sample WHERE tier = 'scanned'
    THEN
      PERFORM mnemosyne.promote_cues(_scope, _generation, 2 * _added);
    END IF;
  END $$;`;

/** Moves a batch of a large scope into the index. False once no whole batch is left. */
export const promoteInScopeRoutine = new Routine({
  name: 'promote_in_scope',
  parameters: { scope: 'text' },
  returns: result.boolean,
  access: 'maintain',
  slow: true,
  body: sql`
    RETURN to_json(CASE WHEN mnemosyne.is_large_scope(_scope, _generation)
      THEN mnemosyne.promote_cues(_scope, _generation, ${PROMOTION_BATCH}) ELSE false END);`,
});

export const largeScopesRoutine = new Routine({
  name: 'list_large_scopes',
  parameters: {},
  returns: result.list(result.text),
  access: 'read',
  slow: true,
  body: sql`
    -- Reads all scopes.
    RETURN array_to_json(ARRAY(
      SELECT scope FROM mnemosyne.cue_sketches s WHERE generation = _generation AND ${isSampled('s')}
      GROUP BY scope HAVING count(*) * ${SAMPLE_RATE} >= ${INDEXED_SCOPE}));`,
});

export const routines = [
  isLargeScope,
  promoteCues,
  limitWaitingCues,
  promoteInScopeRoutine,
  largeScopesRoutine,
];
