import { listInput } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { PLAN_EACH_CALL, Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { isPastCursor, PAGE_PARAMETERS, toPage } from '../shared/paging.js';
import { reasonletJson } from '../shared/reasonlet-rows.js';
import { reasonletEntry } from './read.js';

/** Agents depart from a definition in many small ways, so the queue lists only the most used. */
const DEPARTURES_IN_QUEUE = 5;

export const LIST_PARAMETERS = {
  scope: 'text',
  includeNeverWorked: 'boolean',
  ...PAGE_PARAMETERS,
} as const;

/** For a query that reads much of a scope, where one index lookup for each row would be slower. */
export const WHOLE_SCOPE = { ...PLAN_EACH_CALL, enable_bitmapscan: 'on', work_mem: `'16MB'` };

const successesOf = (r: string) =>
  sql`(SELECT successes FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, ${r}.id))`;

/** Whether `r` is a procedure: people chose it, or it has worked. */
export const isProcedure = (r: string, successes = successesOf(r)) => sql`(
  ${r}.authored OR (${r}.definition_key IS NOT NULL AND ${r}.status = 'active') OR ${successes} > 0)`;

const listRoutine = new Routine({
  name: 'list_reasonlets',
  parameters: { ...LIST_PARAMETERS, status: 'text' },
  returns: result.list(reasonletEntry),
  access: 'read',
  settings: PLAN_EACH_CALL,
  declare: sql`wanted mnemosyne.reasonlet_status := _status;`,
  body: sql`
    RETURN array_to_json(ARRAY(
      SELECT ${reasonletEntry.of({
        cursor: 'mnemosyne.cursor_at(created_at, id)',
        item: reasonletJson('r'),
      })}
      FROM mnemosyne.reasonlets r
      WHERE scope = _scope AND isfinite(created_at) AND (wanted IS NULL OR status = wanted)
        AND ${isPastCursor('_cursor', 'created_at', 'id', 'DESC')}
        AND (_include_never_worked OR ${isProcedure('r')})
      ORDER BY created_at DESC, id DESC LIMIT _limit + 1));`,
});

/** Most used first, so its cursors end with a number of runs. */
const reviewQueueRoutine = new Routine({
  name: 'list_review_queue',
  parameters: LIST_PARAMETERS,
  returns: result.list(reasonletEntry),
  access: 'read',
  declare: sql`cursor_runs bigint := nullif(split_part(_cursor, '_', 3), '');`,
  body: sql`
    RETURN array_to_json(ARRAY(
      SELECT ${reasonletEntry.of({
        cursor: `concat(mnemosyne.cursor_at(created_at, id), '_', runs)`,
        item: sql`(
          SELECT ${reasonletJson('r')} FROM mnemosyne.reasonlets r
          WHERE (r.scope, r.id) = (_scope, waiting.id))`,
      })}
      FROM (
        SELECT id, created_at, definition_key, runs, row_number() OVER (
          PARTITION BY definition_key ORDER BY runs DESC, created_at DESC, id DESC) AS place
        FROM mnemosyne.reasonlets r, LATERAL (
          SELECT runs FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, r.id) LIMIT 1
        ) m
        WHERE scope = _scope AND status = 'pending_review'
          AND (_include_never_worked OR ${isProcedure('r')})
      ) waiting
      WHERE (definition_key IS NULL OR place <= ${DEPARTURES_IN_QUEUE})
        AND (_cursor IS NULL OR (runs, created_at, id)
             < (cursor_runs, mnemosyne.cursor_time(_cursor), mnemosyne.cursor_id(_cursor)))
      ORDER BY runs DESC, created_at DESC, id DESC LIMIT _limit + 1));`,
});

export const routines = [listRoutine, reviewQueueRoutine];

export const list = operation(listInput, async ({ database }, input, options) => {
  const entries =
    input.status === 'pending_review'
      ? await database.call(reviewQueueRoutine, input, options)
      : await database.call(listRoutine, input, options);
  return toPage(entries, input.limit);
});
