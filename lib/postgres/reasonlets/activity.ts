import { activityQuery } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';
import { reasonletJson, reasonletResult } from '../shared/reasonlet-rows.js';
import { WHOLE_SCOPE } from './list.js';

const FAILING_LISTED = 5;

const counts = { runs: result.number, successes: result.number };
const day = result.row({ start: result.time, ...counts });
const failing = result.row({
  reasonlet: result.mapped(reasonletResult, ({ reasonlet }) => reasonlet),
  ...counts,
});
const report = result.row({ days: result.list(day), failing: result.list(failing) });

const activityRoutine = new Routine({
  name: 'activity',
  parameters: { scope: 'text', since: 'timestamptz' },
  returns: report,
  access: 'read',
  settings: WHOLE_SCOPE,
  body: sql`
    RETURN (
      -- One pass gives a row for each day, and a row for each Reasonlet.
      WITH totals AS (
        SELECT date_bin('24 hours', ended_at, _since) AS start, reasonlet_id,
               count(*) AS runs, count(*) FILTER (WHERE effective_success) AS successes
        FROM mnemosyne.executions
        WHERE scope = _scope AND status <> 'active' AND ended_at >= _since
          AND effective_success IS NOT NULL
        GROUP BY GROUPING SETS (1, 2)
      ), lineages AS (
        SELECT (array_agg(r.id ORDER BY r.status = 'retired', t.runs DESC, r.version DESC))[1] AS id,
               sum(t.runs) AS runs, sum(t.successes) AS successes,
               bool_and(r.status = 'retired') AS retired
        FROM totals t JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, t.reasonlet_id)
        GROUP BY r.lineage_id HAVING sum(t.runs) > sum(t.successes)
      )
      SELECT ${report.of({
        days: sql`ARRAY(
          SELECT ${day.of({ start: 'start', runs: 'runs', successes: 'successes' })}
          FROM totals WHERE start IS NOT NULL ORDER BY start)`,
        failing: sql`ARRAY(
          SELECT ${failing.from('t', { reasonlet: reasonletJson('r') })}
          FROM lineages t JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, t.id)
          ORDER BY t.retired, t.runs - t.successes DESC, t.runs, r.id LIMIT ${FAILING_LISTED})`,
      })});`,
});

export const routines = [activityRoutine];

export const activity = operation(activityQuery, calling(activityRoutine));
