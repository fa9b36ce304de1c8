import { sql } from '../connection/routine.js';
import { CALLS_TO_FADE } from './rules.js';

/*
 * A lesson counts the calls of its tool that have worked since its error was last met. Both functions
 * skip a lesson that another run is updating, so runs never queue on it, and the count is an estimate.
 * A run from an old log, which ended before the day on which the error was last met, changes nothing.
 */

const IS_COUNTING = sql`(scope, origin, status) = (_scope, 'error', 'active')
  AND good_calls < ${CALLS_TO_FADE}`;

/**
 * Counts the calls of a stored run that has ended, for the errors that it has not `_met`. If it has
 * no record of them and succeeded, each tool of its procedure counts once.
 */
const countGoodCalls = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.count_good_calls(_scope text, _execution_id uuid, _met text[])
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    run record;
    called text[];
    counting uuid[];
  BEGIN
    IF NOT EXISTS (SELECT FROM mnemosyne.lessons WHERE ${IS_COUNTING}) THEN
      RETURN;
    END IF;
    SELECT ended_at, record -> 'steps' AS steps, reasonlet_id, effective_success INTO run
    FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id);
    IF run.steps IS NOT NULL THEN
      SELECT array_agg(tool) INTO called
      FROM jsonb_to_recordset(run.steps) step (tool text, failed boolean) WHERE NOT failed;
    ELSIF run.effective_success THEN
      SELECT tools INTO called FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, run.reasonlet_id);
    END IF;

    counting := ARRAY(
      SELECT id FROM mnemosyne.lessons
      WHERE ${IS_COUNTING} AND tool = ANY (called) AND last_seen_on <= run.ended_at
        AND digest <> ALL (_met)
      FOR NO KEY UPDATE SKIP LOCKED);
    UPDATE mnemosyne.lessons SET good_calls = good_calls + cardinality(array_positions(called, tool))
    WHERE scope = _scope AND id = ANY (counting);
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
