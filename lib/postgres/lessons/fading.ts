import { sql } from '../connection/routine.js';
import { CALLS_TO_FADE } from './rules.js';

/*
 * A lesson counts the calls of its tool that have worked since its error was last met. Both functions
 * skip a lesson that another run is updating, so runs never queue on it, and the count is an
 * estimate. A run from an old log, which ended before the error was last met, changes nothing.
 */

/**
 * Counts a finished run's calls, for the errors that it has not `_met`. With no record of them, each
 * tool of the procedure that it completed counts once.
 */
const countGoodCalls = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.count_good_calls(
    _scope text, _ended_at timestamptz, _record jsonb, _reasonlet_id uuid, _met text[]
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    called text[];
    counting uuid[];
  BEGIN
    IF _record IS NULL THEN
      SELECT tools INTO called FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id);
    ELSE
      SELECT array_agg(tool) INTO called
      FROM jsonb_to_recordset(_record -> 'steps') step (tool text, failed boolean) WHERE NOT failed;
    END IF;

    counting := ARRAY(
      SELECT id FROM mnemosyne.lessons
      WHERE (scope, origin, status) = (_scope, 'error', 'active') AND tool = ANY (called)
        AND good_calls < ${CALLS_TO_FADE} AND last_seen_on <= _ended_at AND digest <> ALL (_met)
      FOR NO KEY UPDATE SKIP LOCKED);
    IF counting <> '{}' THEN
      UPDATE mnemosyne.lessons SET good_calls = good_calls + cardinality(array_positions(called, tool))
      WHERE scope = _scope AND id = ANY (counting);
    END IF;
  END $$;`;

const resetGoodCalls = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.reset_good_calls(_scope text, _digest text, _met_at timestamptz)
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM FROM mnemosyne.lessons
    WHERE (digest, scope) = (_digest, _scope) AND good_calls > 0 AND last_seen_on <= _met_at
    FOR NO KEY UPDATE SKIP LOCKED;
    IF FOUND THEN
      UPDATE mnemosyne.lessons SET good_calls = 0 WHERE (digest, scope) = (_digest, _scope);
    END IF;
  END $$;`;

export const routines = [countGoodCalls, resetGoodCalls];
