import { attempt, unwrap } from '../../model/result.js';
import type { Result } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';
import type { DueRun } from '../../store/run.store.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { EXECUTION_REF } from '../executions/read.js';
import { IN_SCOPE } from '../shared/in-scope.js';

export const fromNow = (ms: string) => sql`clock_timestamp() + ${ms} * interval '1 millisecond'`;

/** Renews the lease on a running turn, or without `_turn_id` on the run's verdict. */
export const leaseRoutine = new Routine({
  name: 'lease_agent_run',
  parameters: { ...EXECUTION_REF, turnId: 'text', leaseMs: 'float8' },
  returns: result.nothing,
  access: 'write',
  declare: sql`until timestamptz := ${fromNow('_lease_ms')};`,
  body: sql`
    IF _turn_id IS NULL THEN
      UPDATE mnemosyne.open_runs SET due_at = until
      WHERE (scope, execution_id) = (_scope, _execution_id) AND due_at IS NOT NULL;
    ELSE
      UPDATE mnemosyne.turns SET runs_until = until
      WHERE (scope, execution_id, id) = (_scope, _execution_id, _turn_id) AND runs_until IS NOT NULL;
    END IF;
    RETURN NULL;`,
});

const dueRun = result.row({ scope: result.text, executionId: result.text, savedAt: result.time });

/** The scopes in which runs are due, the longest waiting first. */
const dueScopesRoutine = new Routine({
  name: 'list_scopes_with_due_runs',
  parameters: { source: 'text', limit: 'integer' },
  returns: result.list(result.text),
  access: 'read',
  body: sql`
    -- Reads all scopes.
    RETURN array_to_json(ARRAY(
      SELECT scope FROM mnemosyne.open_runs o
      WHERE due_at <= statement_timestamp() AND _source = (
        SELECT source FROM mnemosyne.executions WHERE (scope, id) = (o.scope, o.execution_id))
      GROUP BY scope ORDER BY min(due_at) LIMIT _limit));`,
});

const claimRoutine = new Routine({
  name: 'claim_agent_runs',
  parameters: { scope: 'text', source: 'text', leaseMs: 'float8', limit: 'integer' },
  returns: result.list(dueRun),
  access: 'maintain',
  settings: { enable_sort: 'off' },
  declare: sql`
    until timestamptz := ${fromNow('_lease_ms')};
    due record;
    claimed json[] := '{}';`,
  body: sql`
    FOR due IN
      SELECT scope, execution_id, saved_at FROM mnemosyne.open_runs o
      WHERE ${IN_SCOPE} AND due_at <= statement_timestamp()
        AND _source = (
          SELECT source FROM mnemosyne.executions WHERE (scope, id) = (_scope, o.execution_id))
      ORDER BY due_at LIMIT _limit FOR NO KEY UPDATE SKIP LOCKED
    LOOP
      UPDATE mnemosyne.open_runs SET due_at = until
      WHERE (scope, execution_id) = (due.scope, due.execution_id);
      claimed := claimed || ${dueRun.from('due')};
    END LOOP;
    RETURN array_to_json(claimed);`,
});

export const routines = [leaseRoutine, dueScopesRoutine, claimRoutine];

/** A tenant that is down holds up no other. */
export async function claimDue(
  { database }: Context,
  { limit, ...query }: { source: string; leaseMs: number; limit: number },
  options: CallOptions,
): Promise<DueRun[]> {
  const claimed: DueRun[] = [];
  let failure: Result<never> | undefined;
  const findDue = () => database.call(dueScopesRoutine, { ...query, limit }, options);
  for (const scope of await database.scopes(options, findDue)) {
    const args = { ...query, scope, limit: limit - claimed.length };
    const due = await attempt(() => database.call(claimRoutine, args, options));
    if (due.ok) claimed.push(...due.value);
    else failure = due;
    if (claimed.length === limit) break;
  }
  return failure && claimed.length === 0 ? unwrap(failure) : claimed;
}
