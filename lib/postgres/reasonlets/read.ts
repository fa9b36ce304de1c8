import { reasonletPageInput, reasonletRef, runsQuery } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { PLAN_EACH_CALL, raise, Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';
import { executionJson, executionResult } from '../shared/execution-rows.js';
import { NO_SUCH_REASONLET } from '../shared/locks.js';
import { isPastCursor, PAGE_PARAMETERS, pageEntry, paging } from '../shared/paging.js';
import { reasonletJson, reasonletResult } from '../shared/reasonlet-rows.js';

export const REASONLET_REF = { scope: 'text', reasonletId: 'uuid' } as const;

export const reasonletEntry = pageEntry(reasonletResult);
const runEntry = pageEntry(executionResult);

/** Fails unless the Reasonlet exists, and gives its lineage. */
const requireReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.require_reasonlet(_scope text, _id uuid, OUT lineage uuid)
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    SELECT lineage_id INTO lineage FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id);
    IF NOT FOUND THEN
      ${raise('NotFound', NO_SUCH_REASONLET)};
    END IF;
  END $$;`;

const getRoutine = new Routine({
  name: 'get_reasonlet',
  parameters: REASONLET_REF,
  returns: reasonletResult,
  access: 'read',
  declare: sql`reasonlet json;`,
  body: sql`
    SELECT ${reasonletJson('r')} INTO reasonlet
    FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, _reasonlet_id);
    IF NOT FOUND THEN
      ${raise('NotFound', NO_SUCH_REASONLET)};
    END IF;
    RETURN reasonlet;`,
});

const lineageRoutine = new Routine({
  name: 'list_lineage',
  parameters: { ...REASONLET_REF, ...PAGE_PARAMETERS },
  returns: result.list(reasonletEntry),
  access: 'read',
  declare: sql`lineage uuid := mnemosyne.require_reasonlet(_scope, _reasonlet_id);`,
  body: sql`
    RETURN array_to_json(ARRAY(
      SELECT ${reasonletEntry.of({ cursor: `concat(version, '_', id)`, item: reasonletJson('r') })}
      FROM mnemosyne.reasonlets r
      WHERE (lineage_id, scope) = (lineage, _scope)
        AND version > coalesce(split_part(_cursor, '_', 1)::bigint, -1)
      ORDER BY version LIMIT _limit + 1));`,
});

const listRunsRoutine = new Routine({
  name: 'list_runs',
  parameters: {
    ...REASONLET_REF,
    onlyFailed: 'boolean',
    allVersions: 'boolean',
    since: 'timestamptz',
    ...PAGE_PARAMETERS,
  },
  returns: result.list(runEntry),
  access: 'read',
  settings: PLAN_EACH_CALL,
  declare: sql`
    lineage uuid := mnemosyne.require_reasonlet(_scope, _reasonlet_id);
    versions uuid[] := ARRAY[_reasonlet_id];`,
  body: sql`
    IF _all_versions THEN
      versions := ARRAY(
        SELECT id FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (lineage, _scope));
    END IF;
    RETURN array_to_json(ARRAY(
      SELECT ${runEntry.of({ cursor: 'mnemosyne.cursor_at(ended_at, id)', item: executionJson('e') })}
      FROM unnest(versions) version_id, LATERAL (
        SELECT * FROM mnemosyne.executions
        -- The cast keeps the planner from choosing the scope-wide index of finished executions.
        WHERE (reasonlet_id, scope) = (version_id, _scope)
          AND ended_at >= coalesce(_since, '-infinity') AND status::text <> 'active'
          AND NOT (_only_failed AND effective_success IS NOT FALSE)
          AND ${isPastCursor('_cursor', 'ended_at', 'id', 'DESC')}
        ORDER BY ended_at DESC, id DESC LIMIT _limit + 1
      ) e
      ORDER BY ended_at DESC, id DESC LIMIT _limit + 1));`,
});

export const routines = [requireReasonlet, getRoutine, lineageRoutine, listRunsRoutine];

export const get = operation(reasonletRef, calling(getRoutine));

export const lineage = operation(reasonletPageInput, paging(lineageRoutine));

export const listExecutions = operation(runsQuery, paging(listRunsRoutine));
