import { FIGURES } from '../../model/impact/impact.types.js';
import type { Figure } from '../../model/impact/impact.types.js';
import { forEachFigure, toImpact } from '../../model/impact/report.js';
import type { Totals } from '../../model/impact/totals.js';
import { GROUPS } from '../../model/run-record.js';
import { impactQuery } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { PLAN_EACH_CALL, Routine, snakeCase, sql } from '../connection/routine.js';
import { operation } from '../operation.js';

/** The Monday before, spelt as in the index `executions_drawn`, whose order saves a large hash table. */
const weekOf = (time: string) => sql`date_bin('7 days', ${time}, to_timestamp(345600))`;
const WEEK = weekOf('started_at');

/** A run's value for each figure, or NULL. */
const VALUES: Record<Figure, string> = {
  successRate: 'effective_success::integer',
  modelCalls: 'model_calls',
  toolCalls: 'tool_calls',
  prefetchedCalls: 'prefetched_calls',
  heldCalls: 'held_calls',
  toolErrors: 'tool_errors',
  tokens: 'tokens',
  durationMs: 'working_ms',
};

/** The steps and costs of a run without a verdict may be incomplete. */
const ONLY_JUDGED = 'FILTER (WHERE effective_success IS NOT NULL)';

const countOf = (figure: Figure) => `${snakeCase(figure)}_n`;
const totalOf = (figure: Figure) => `${snakeCase(figure)}_y`;

/** What is added up for a bucket, by column. */
const BUCKET_COLUMNS = [
  ['runs', 'count(*)'],
  ['errored', 'count(*) FILTER (WHERE errored AND effective_success IS NULL)'],
  ['advice_given', 'sum(advice_given)'],
  ['advice_followed', 'sum(advice_followed)'],
  ...FIGURES.flatMap((figure) => [
    [countOf(figure), `count(${VALUES[figure]}) ${ONLY_JUDGED}`],
    [totalOf(figure), `sum(${VALUES[figure]}) ${ONLY_JUDGED}`],
  ]),
];

const { number } = result;
const sums = result.row({ n: number, y: number, nn: number, ny: number, yy: number });
const totals = result.row({
  week: result.optional(result.time),
  group: result.oneOf(GROUPS),
  holdout: number,
  runs: number,
  errored: number,
  adviceGiven: number,
  adviceFollowed: number,
  successAtLeast: sums,
  successAtMost: sums,
  ...forEachFigure(() => sums),
});

/** Over buckets, each of which has `n` values that add up to `y`. */
function sumsJson(n: string, y: string): string {
  return sums.of({
    n: `sum(${n})`,
    y: `sum(${y})`,
    nn: `sum(${n} * ${n})`,
    ny: `sum(${n} * ${y})`,
    yy: `sum(${y} * ${y})`,
  });
}

const sumsOf = (figure: Figure) => sumsJson(countOf(figure), totalOf(figure));

const [JUDGED, SUCCEEDED] = [countOf('successRate'), totalOf('successRate')];

/**
 * Runs that share a draw are not independent, but buckets are. So the variance is taken between
 * buckets, whose number is bounded however many subjects there are. A null scope is every scope.
 */
const impactRoutine = new Routine({
  name: 'impact',
  parameters: { scope: 'text', since: 'timestamptz', until: 'timestamptz', source: 'text' },
  returns: result.list(totals),
  access: 'read',
  slow: true,
  beyondScope: true,
  settings: { ...PLAN_EACH_CALL, enable_sort: 'off', work_mem: `'64MB'` },
  body: sql`
    RETURN (
      WITH weekly AS (
        SELECT ${WEEK} AS week, holdout, withheld, draw_bucket,
               ${BUCKET_COLUMNS.map(([name, total]) => `coalesce(${total}, 0)::float8 AS ${name}`).join(', ')}
        FROM mnemosyne.executions
        WHERE holdout IS NOT NULL
          AND (_scope IS NULL OR scope = _scope) AND (_source IS NULL OR source = _source)
          AND (_since IS NULL OR (${WEEK} >= ${weekOf('_since')} AND started_at >= _since))
          AND (_until IS NULL OR (${WEEK} < _until AND started_at < _until))
        GROUP BY 1, 2, 3, 4
      ), buckets AS (
        SELECT * FROM weekly
        UNION ALL
        SELECT NULL, holdout, withheld, draw_bucket,
               ${BUCKET_COLUMNS.map(([name]) => `sum(${name})`).join(', ')}
        FROM weekly GROUP BY holdout, withheld, draw_bucket
      )
      SELECT array_to_json(ARRAY(
        SELECT ${totals.of({
          week: 'week',
          group: sql`CASE WHEN withheld THEN 'without' ELSE 'withMemory' END`,
          holdout: 'holdout',
          runs: 'sum(runs)',
          errored: 'sum(errored)',
          adviceGiven: 'sum(advice_given)',
          adviceFollowed: 'sum(advice_followed)',
          successAtLeast: sumsJson('runs', SUCCEEDED),
          successAtMost: sumsJson('runs', `(${SUCCEEDED} + runs - ${JUDGED})`),
          ...forEachFigure(sumsOf),
        })}
        FROM buckets GROUP BY week, holdout, withheld)));`,
});

export const routines = [impactRoutine];

export const impact = operation(impactQuery, async ({ database }, query, options) => {
  const scopes =
    query.scope === undefined ? await database.scopes(options, () => [undefined]) : [query.scope];
  const found: Totals[] = [];
  for (const scope of scopes) {
    found.push(...(await database.call(impactRoutine, { ...query, scope }, options)));
  }
  return toImpact(found);
});
