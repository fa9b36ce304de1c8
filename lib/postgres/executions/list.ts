import { childrenQuery, executionsQuery } from '../../store/executions.schemas.js';
import { reasonletRef } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { PLAN_EACH_CALL, Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';
import { REASONLET_REF } from '../reasonlets/read.js';
import { executionJson, executionResult } from '../shared/execution-rows.js';
import { isPastCursor, PAGE_PARAMETERS, pageEntry, paging } from '../shared/paging.js';
import { EXECUTION_REF } from './read.js';

const entry = pageEntry(executionResult);
const entryJson = (e: string) =>
  entry.of({ cursor: `mnemosyne.cursor_at(${e}.started_at, ${e}.id)`, item: executionJson(e) });

const listRoutine = new Routine({
  name: 'list_executions',
  parameters: { scope: 'text', status: 'text', idleSince: 'timestamptz', ...PAGE_PARAMETERS },
  returns: result.list(entry),
  access: 'read',
  settings: PLAN_EACH_CALL,
  declare: sql`wanted mnemosyne.execution_status := _status;`,
  body: sql`
    RETURN array_to_json(ARRAY(
      SELECT ${entryJson('e')} FROM mnemosyne.executions e
      WHERE scope = _scope AND isfinite(started_at) AND (wanted IS NULL OR status = wanted)
        AND (_idle_since IS NULL OR (status = 'active' AND _idle_since > (
          SELECT updated_at FROM mnemosyne.positions
          WHERE (scope, execution_id) = (_scope, e.id))))
        AND ${isPastCursor('_cursor', 'started_at', 'id', 'DESC')}
      ORDER BY started_at DESC, id DESC LIMIT _limit + 1));`,
});

const childrenRoutine = new Routine({
  name: 'list_children',
  parameters: { ...EXECUTION_REF, ...PAGE_PARAMETERS },
  returns: result.list(entry),
  access: 'read',
  settings: PLAN_EACH_CALL,
  body: sql`
    PERFORM mnemosyne.require_execution(_scope, _execution_id);
    RETURN array_to_json(ARRAY(
      SELECT ${entryJson('e')} FROM mnemosyne.executions e
      WHERE (parent_execution_id, scope) = (_execution_id, _scope)
        AND ${isPastCursor('_cursor', 'started_at', 'id', 'ASC')}
      ORDER BY started_at, id LIMIT _limit + 1));`,
});

const statusCounts = result.row({
  active: result.number,
  completed: result.number,
  failed: result.number,
  cancelled: result.number,
});

const countOnRoutine = new Routine({
  name: 'count_executions',
  parameters: REASONLET_REF,
  returns: statusCounts,
  access: 'read',
  body: sql`
    PERFORM mnemosyne.require_reasonlet(_scope, _reasonlet_id);
    RETURN (
      SELECT ${statusCounts.of({
        active: sql`count(*) FILTER (WHERE status = 'active')`,
        completed: sql`count(*) FILTER (WHERE status = 'completed')`,
        failed: sql`count(*) FILTER (WHERE status = 'failed')`,
        cancelled: sql`count(*) FILTER (WHERE status = 'cancelled')`,
      })}
      FROM mnemosyne.executions WHERE (reasonlet_id, scope) = (_reasonlet_id, _scope));`,
});

export const routines = [listRoutine, childrenRoutine, countOnRoutine];

export const list = operation(executionsQuery, paging(listRoutine));

export const children = operation(childrenQuery, paging(childrenRoutine));

export const countOn = operation(reasonletRef, calling(countOnRoutine));
