import { sql } from '../connection/routine.js';

/**
 * Keeps how recent runs took a Reasonlet's steps, if the run counts on the one that `_steps` names.
 * A run from a log has `endedAt`, and changes nothing if a later one has succeeded.
 */
const updateRecentSteps = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.update_recent_steps(
    _scope text, _reasonlet_id uuid, _steps jsonb
  ) RETURNS void LANGUAGE plpgsql STRICT AS $$
  BEGIN
    IF _reasonlet_id = (_steps ->> 'reasonletId')::uuid THEN
      UPDATE mnemosyne.reasonlets SET recent_steps = _steps -> 'recentSteps'
      WHERE (scope, id) = (_scope, _reasonlet_id) AND NOT authored
        AND (NOT _steps ? 'endedAt' OR NOT EXISTS (
          SELECT FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id)
            AND last_success_at > (_steps ->> 'endedAt')::timestamptz));
    END IF;
  END $$;`;

export const routines = [updateRecentSteps];
