import type { RecentVerdict } from '../../model/reasonlet.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';

// A Reasonlet's metrics hold the verdict letters and the numbers of its recent runs, latest first.

const RECENT_RUNS = 20;
/** Once others have run a Reasonlet too, only a subject's latest few runs are among its recent ones. */
const RECENT_RUNS_PER_SUBJECT = 3;

/** Reads the letters of `metrics.recent_verdicts`. */
export const recentVerdictsResult = result.mapped(result.text, (letters): RecentVerdict[] =>
  [...letters.replaceAll('-', '')].map((letter) => ({
    success: letter === 's' || letter === 'S',
    judged: letter === 'S' || letter === 'F',
  })),
);

/** Numbers a new run, and puts it at `_place` among the recent ones. */
const withRecentRun = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.with_recent_run(
    _m mnemosyne.metrics, _subject_id text, _letter text, _place integer
  ) RETURNS mnemosyne.metrics LANGUAGE plpgsql IMMUTABLE AS $$
  BEGIN
    IF NOT _m.run_by_several AND _m.last_run_subject IS DISTINCT FROM _subject_id THEN
      _m.run_by_several := _m.runs > 0;
      -- All runs so far are one named subject's.
      IF _m.last_run_subject IS NOT NULL THEN
        _m.has_surplus_runs := _m.has_surplus_runs OR _m.runs > ${RECENT_RUNS_PER_SUBJECT};
        _m.recent_verdicts := left(_m.recent_verdicts, ${RECENT_RUNS_PER_SUBJECT});
        _m.recent_run_numbers := _m.recent_run_numbers[:${RECENT_RUNS_PER_SUBJECT}];
      END IF;
    END IF;

    _m.last_run_number := _m.last_run_number + 1;
    _m.recent_verdicts :=
      left(overlay(_m.recent_verdicts PLACING _letter FROM _place FOR 0), ${RECENT_RUNS});
    _m.recent_run_numbers := (
      _m.recent_run_numbers[:_place - 1] || _m.last_run_number || _m.recent_run_numbers[_place:]
    )[:${RECENT_RUNS}];
    RETURN _m;
  END $$;`;

/** Where its end puts a run among the `_recent`. A run that was pruned has no time, and counts as later. */
const placeAmongRecent = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.place_among_recent(_run mnemosyne.executions, _recent bigint[])
  RETURNS integer LANGUAGE plpgsql SET enable_sort = off AS $$
  BEGIN
    -- The nearest earlier runs may be a subject's surplus ones, which have no place.
    RETURN coalesce(min(array_position(_recent, run_number)), cardinality(_recent) + 1) FROM (
      SELECT run_number FROM mnemosyne.executions
      WHERE (reasonlet_id, scope) = (_run.reasonlet_id, _run.scope) AND ended_at <= _run.ended_at
      ORDER BY ended_at DESC, id DESC LIMIT ${5 * RECENT_RUNS}) earlier;
  END $$;`;

/** Takes the subject's surplus runs out of the recent ones. The run just numbered is theirs. */
const withoutSurplusRuns = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.without_surplus_runs(_m mnemosyne.metrics, _subject_id text)
  RETURNS mnemosyne.metrics LANGUAGE plpgsql SET enable_sort = off AS $$
  DECLARE
    surplus bigint[];
  BEGIN
    PERFORM FROM mnemosyne.executions
    WHERE (subject_id, scope, reasonlet_id) = (_subject_id, _m.scope, _m.reasonlet_id)
    ORDER BY run_number OFFSET ${RECENT_RUNS_PER_SUBJECT - 1} LIMIT 1;
    IF NOT FOUND THEN
      RETURN _m;
    END IF;

    surplus := ARRAY(
      SELECT number FROM unnest(_m.recent_run_numbers) WITH ORDINALITY recent (number, place)
      WHERE number = _m.last_run_number OR number = ANY (ARRAY(
        SELECT run_number FROM mnemosyne.executions
        WHERE (subject_id, scope, reasonlet_id) = (_subject_id, _m.scope, _m.reasonlet_id)
          AND run_number = ANY (_m.recent_run_numbers)
        ORDER BY run_number))
      ORDER BY place OFFSET ${RECENT_RUNS_PER_SUBJECT});
    IF cardinality(surplus) > 0 THEN
      SELECT true, string_agg(substr(_m.recent_verdicts, place::integer, 1), ''), array_agg(number)
      INTO _m.has_surplus_runs, _m.recent_verdicts, _m.recent_run_numbers
      FROM unnest(_m.recent_run_numbers) WITH ORDINALITY recent (number, place)
      WHERE number <> ALL (surplus);
    END IF;
    RETURN _m;
  END $$;`;

export const routines = [withRecentRun, placeAmongRecent, withoutSurplusRuns];
