import type * as z from 'zod';
import type { Execution } from '../../model/execution.js';
import type { CallOptions } from '../../store/call-options.js';
import type { childrenQuery, executionsQuery } from '../../store/executions.schemas.js';
import type { StatusCounts } from '../../store/executions.types.js';
import type { Page, ReasonletRef } from '../../store/store.types.js';
import { PLAN_EACH_CALL, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { findReasonlet } from '../reasonlets/read.js';
import { EXECUTION_JSON, toExecution } from '../shared/execution-rows.js';
import { PAGE_PARAMETERS, returnPage, toPage } from '../shared/paging.js';
import { EXECUTION_REF, findExecution } from './read.js';

const listRoutine = new Routine({
  name: 'list_executions',
  parameters: { scope: 'text', status: 'text', idleSince: 'timestamptz', ...PAGE_PARAMETERS },
  access: 'read',
  settings: PLAN_EACH_CALL,
  declare: sql`wanted mnemosyne.execution_status := _status;`,
  body: returnPage({
    item: EXECUTION_JSON,
    from: sql`mnemosyne.executions e
      WHERE scope = _scope AND isfinite(started_at) AND (wanted IS NULL OR status = wanted)
        AND (_idle_since IS NULL OR (status = 'active' AND _idle_since > (
          SELECT updated_at FROM mnemosyne.positions
          WHERE (scope, execution_id) = (e.scope, e.id))))`,
    time: 'started_at',
    direction: 'DESC',
  }),
});

const childrenRoutine = new Routine({
  name: 'list_children',
  parameters: { ...EXECUTION_REF, ...PAGE_PARAMETERS },
  access: 'read',
  settings: PLAN_EACH_CALL,
  body: sql`
    ${findExecution(sql`PERFORM`)}
    ${returnPage({
      item: EXECUTION_JSON,
      from: sql`mnemosyne.executions e WHERE (parent_execution_id, scope) = (_execution_id, _scope)`,
      time: 'started_at',
      direction: 'ASC',
    })}`,
});

const countOnRoutine = new Routine({
  name: 'count_executions',
  parameters: { scope: 'text', reasonletId: 'uuid' },
  access: 'read',
  body: sql`
    ${findReasonlet(sql`PERFORM`)}
    RETURN json_object_agg(status, executions) FROM (
      SELECT status, count(*) AS executions FROM mnemosyne.executions
      WHERE (reasonlet_id, scope) = (_reasonlet_id, _scope) GROUP BY status
    ) counts;`,
});

export const routines = [listRoutine, childrenRoutine, countOnRoutine];

export async function list(
  { database }: Context,
  query: z.output<typeof executionsQuery>,
  options?: CallOptions,
): Promise<Page<Execution>> {
  return toPage(await database.call(listRoutine, query, options), query.limit, toExecution);
}

export async function children(
  { database }: Context,
  query: z.output<typeof childrenQuery>,
  options?: CallOptions,
): Promise<Page<Execution>> {
  return toPage(await database.call(childrenRoutine, query, options), query.limit, toExecution);
}

export async function countOn(
  { database }: Context,
  ref: ReasonletRef,
  options?: CallOptions,
): Promise<StatusCounts> {
  const counts = (await database.call(
    countOnRoutine,
    ref,
    options,
  )) as Partial<StatusCounts> | null;
  return { active: 0, completed: 0, failed: 0, cancelled: 0, ...counts };
}
