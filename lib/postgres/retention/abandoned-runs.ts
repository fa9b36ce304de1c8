import { sql } from '../connection/routine.js';

/** A cutoff may be as late as now, and must not end a conversation that is still going on. */
const SHORTEST_SILENCE = sql`interval '24 hours'`;

/** When the open run `o` fell due, or else when its last turn was saved. */
const abandonedAt = (o: string) => sql`coalesce(${o}.due_at, ${o}.saved_at)`;

/** Whether nobody has come back to the open run `o` since `cutoff`. */
export const isAbandoned = (o: string, cutoff: string) => sql`
  ${abandonedAt(o)} < ${cutoff}
  AND coalesce(${o}.due_at, ${o}.saved_at + ${SHORTEST_SILENCE}) < statement_timestamp()`;

/** Cancels them as of their last activity, so that the same prune goes on to delete their data. */
const cancelAbandoned = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.cancel_abandoned_runs(
    _scope text, _cutoff timestamptz, _size integer
  ) RETURNS integer LANGUAGE plpgsql AS $$
  DECLARE
    run record;
    cancelled integer := 0;
  BEGIN
    FOR run IN
      SELECT o.execution_id, ${abandonedAt('o')} AS ended_at
      FROM mnemosyne.open_runs o
      WHERE o.scope = _scope AND ${isAbandoned('o', '_cutoff')}
        AND (SELECT true FROM mnemosyne.executions WHERE (scope, id) = (_scope, o.execution_id)
             FOR NO KEY UPDATE SKIP LOCKED)
      LIMIT _size FOR UPDATE SKIP LOCKED
    LOOP
      DELETE FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, run.execution_id);
      UPDATE mnemosyne.executions
      SET status = 'cancelled', ended_at = run.ended_at, human_success = NULL
      WHERE (scope, id) = (_scope, run.execution_id);
      cancelled := cancelled + 1;
    END LOOP;
    RETURN cancelled;
  END $$;`;

export const routines = [cancelAbandoned];
