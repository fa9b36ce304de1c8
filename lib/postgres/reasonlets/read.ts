import type * as z from 'zod';
import type { Execution } from '../../model/execution.js';
import type { ReasonletWithMetrics } from '../../model/reasonlet.js';
import type { CallOptions } from '../../store/call-options.js';
import type { listInput, reasonletPageInput } from '../../store/store.schemas.js';
import type { Page, ReasonletRef } from '../../store/store.types.js';
import { PLAN_EACH_CALL, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { EXECUTION_JSON, toExecution } from '../shared/execution-rows.js';
import { NO_SUCH_REASONLET } from '../shared/locks.js';
import { PAGE_PARAMETERS, returnPage, toPage } from '../shared/paging.js';
import { REASONLET_JSON, toReasonlet } from '../shared/reasonlet-rows.js';
import type { ReasonletRow } from '../shared/reasonlet-rows.js';

const REF = { scope: 'text', reasonletId: 'uuid' } as const;

export function findReasonlet(selection: string): string {
  return sql`
    ${selection} FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, _reasonlet_id);
    IF NOT FOUND THEN
      ${NO_SUCH_REASONLET};
    END IF;`;
}

const getRoutine = new Routine({
  name: 'get_reasonlet',
  parameters: REF,
  access: 'read',
  declare: sql`reasonlet json;`,
  body: sql`
    ${findReasonlet(sql`SELECT ${REASONLET_JSON} INTO reasonlet`)}
    RETURN reasonlet;`,
});

const listRoutine = new Routine({
  name: 'list_reasonlets',
  parameters: { scope: 'text', status: 'text', ...PAGE_PARAMETERS },
  access: 'read',
  settings: PLAN_EACH_CALL,
  declare: sql`wanted mnemosyne.reasonlet_status := _status;`,
  body: returnPage({
    item: REASONLET_JSON,
    from: sql`mnemosyne.reasonlets r
      WHERE scope = _scope AND isfinite(created_at) AND (wanted IS NULL OR status = wanted)`,
    time: 'created_at',
    direction: 'DESC',
  }),
});

const lineageRoutine = new Routine({
  name: 'list_lineage',
  parameters: { ...REF, ...PAGE_PARAMETERS },
  access: 'read',
  declare: sql`lineage uuid;`,
  body: sql`
    ${findReasonlet(sql`SELECT lineage_id INTO lineage`)}
    RETURN array_to_json(ARRAY(
      SELECT json_build_array(concat(version, '_', id), ${REASONLET_JSON})
      FROM mnemosyne.reasonlets r
      WHERE (lineage_id, scope) = (lineage, _scope)
        AND version > coalesce(split_part(_cursor, '_', 1)::bigint, -1)
      ORDER BY version LIMIT _limit + 1));`,
});

const listRunsRoutine = new Routine({
  name: 'list_runs',
  parameters: { ...REF, ...PAGE_PARAMETERS },
  access: 'read',
  settings: PLAN_EACH_CALL,
  body: sql`
    ${findReasonlet(sql`PERFORM`)}
    ${returnPage({
      item: EXECUTION_JSON,
      // Spelt so that the planner cannot choose the scope-wide index of finished executions.
      from: sql`mnemosyne.executions e
        WHERE (reasonlet_id, scope) = (_reasonlet_id, _scope)
          AND ended_at IS NOT NULL AND status::text <> 'active'`,
      time: 'ended_at',
      direction: 'DESC',
    })}`,
});

export const routines = [getRoutine, listRoutine, lineageRoutine, listRunsRoutine];

export async function get(
  { database }: Context,
  ref: ReasonletRef,
  options?: CallOptions,
): Promise<ReasonletWithMetrics> {
  return toReasonlet((await database.call(getRoutine, ref, options)) as ReasonletRow);
}

export async function list(
  { database }: Context,
  input: z.output<typeof listInput>,
  options?: CallOptions,
): Promise<Page<ReasonletWithMetrics>> {
  return toPage(await database.call(listRoutine, input, options), input.limit, toReasonlet);
}

export async function lineage(
  { database }: Context,
  input: z.output<typeof reasonletPageInput>,
  options?: CallOptions,
): Promise<Page<ReasonletWithMetrics>> {
  return toPage(await database.call(lineageRoutine, input, options), input.limit, toReasonlet);
}

export async function listExecutions(
  { database }: Context,
  input: z.output<typeof reasonletPageInput>,
  options?: CallOptions,
): Promise<Page<Execution>> {
  return toPage(await database.call(listRunsRoutine, input, options), input.limit, toExecution);
}
