import { sql } from '../connection/routine.js';

/*
 * A pruned run is only a number in the counters, so two copies of a Reasonlet cannot compare their
 * runs one by one. They compare version vectors instead. Each copy has a random `origin`, and
 * `runs_by_origin` says how many runs it has taken over from each other one. The rest of its
 * `last_run_number` are its own. An export is whole, so a copy has the first runs of each origin.
 */

/** The origin of the runs from before schema 13, and of those in an export of format 1 or 2. */
export const EARLIER_ORIGIN = 'earlier';

/** Stands for the runs that the import under way has counted, until it knows their origins. */
export const IMPORTING_ORIGIN = 'importing';

/** With the copy's own runs. */
const allRunsByOrigin = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.all_runs_by_origin(_imported jsonb, _origin uuid, _runs bigint)
  RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
  DECLARE
    own numeric := _runs - (SELECT coalesce(sum(value::numeric), 0) FROM jsonb_each(_imported));
  BEGIN
    RETURN coalesce(_imported, '{}')
      || CASE WHEN own > 0 THEN jsonb_build_object(_origin, own) ELSE '{}' END;
  END $$;`;

/** Gives how many runs of each side the other has not seen, and the vector of both together. */
const compareOrigins = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.compare_origins(
    _ours jsonb, _theirs jsonb,
    OUT only_ours numeric, OUT only_theirs numeric, OUT merged jsonb, OUT merged_runs numeric
  ) LANGUAGE plpgsql IMMUTABLE AS $$
  BEGIN
    SELECT coalesce(sum(runs - theirs), 0), coalesce(sum(runs - ours), 0),
           jsonb_object_agg(origin, runs), coalesce(sum(runs), 0)
    INTO only_ours, only_theirs, merged, merged_runs
    FROM jsonb_object_keys(_ours || _theirs) origin,
         coalesce((_ours -> origin)::numeric, 0) ours,
         coalesce((_theirs -> origin)::numeric, 0) theirs,
         greatest(ours, theirs) runs;
  END $$;`;

export const routines = [allRunsByOrigin, compareOrigins];
