import { proceduresQuery } from '../../store/store.schemas.js';
import type { ProcedureEntry } from '../../store/supervision.types.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { pageEntry, toPage } from '../shared/paging.js';
import { reasonletJson, reasonletResult } from '../shared/reasonlet-rows.js';
import { isProcedure, LIST_PARAMETERS, WHOLE_SCOPE } from './list.js';

const lineage = result.row({ shown: reasonletResult, versions: result.number });
const entry = pageEntry(
  result.mapped(lineage, ({ shown, versions }): ProcedureEntry => ({ ...shown, versions })),
);

const microseconds = (time: string) => sql`(date_part('epoch', ${time}) * 1e6)::bigint`;

/**
 * Reads the whole scope, because an index on the counters would cost every run its heap-only
 * update. A lineage is shown by the first of its matching versions: those that can be offered come
 * first, and then the order asked for decides. A cursor is "<sort key>_<id>".
 */
const listProceduresRoutine = new Routine({
  name: 'list_procedures',
  parameters: { ...LIST_PARAMETERS, status: 'text', patterns: 'text[]', orderBy: 'text' },
  returns: result.list(entry),
  access: 'read',
  settings: WHOLE_SCOPE,
  declare: sql`
    wanted mnemosyne.reasonlet_status := _status;
    patterns text[] := ARRAY(SELECT lower(unnest(_patterns) COLLATE "default"));
    cursor_key bigint := split_part(_cursor, '_', 1);`,
  body: sql`
    RETURN array_to_json(ARRAY(
      WITH shown AS (
        SELECT DISTINCT ON (r.lineage_id) r.id, CASE
          WHEN _order_by = 'created' THEN ${microseconds('r.created_at')}
          WHEN _order_by = 'lastRun' THEN coalesce(${microseconds('m.last_executed_at')}, 0)
          WHEN _order_by = 'runs' THEN m.runs
          WHEN _order_by = 'failures' THEN m.runs - m.successes END AS sort_key
        FROM mnemosyne.reasonlets r
        JOIN mnemosyne.metrics m ON (m.scope, m.reasonlet_id) = (_scope, r.id)
        WHERE r.scope = _scope AND (wanted IS NULL OR r.status = wanted)
          AND (_include_never_worked OR ${isProcedure('r', 'm.successes')})
          AND (_patterns IS NULL OR lower(
            concat_ws(' ', r.name, r.definition_key COLLATE "default", array_to_string(r.tools, ' '))
          ) LIKE ALL (patterns))
        ORDER BY r.lineage_id, ${isProcedure('r', 'm.successes')} DESC, r.status,
                 sort_key DESC, r.version DESC
      ), page AS (
        SELECT id, sort_key FROM shown
        WHERE _cursor IS NULL OR (sort_key, id) < (cursor_key, mnemosyne.cursor_id(_cursor))
        ORDER BY sort_key DESC, id DESC LIMIT _limit + 1
      )
      SELECT ${entry.of({
        cursor: `concat(sort_key, '_', id)`,
        item: sql`(
          SELECT ${lineage.of({
            shown: reasonletJson('r'),
            versions: sql`(
              SELECT count(*) FROM mnemosyne.reasonlets
              WHERE (lineage_id, scope) = (r.lineage_id, _scope))`,
          })}
          FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, page.id))`,
      })}
      FROM page ORDER BY sort_key DESC, id DESC));`,
});

export const routines = [listProceduresRoutine];

export const listProcedures = operation(
  proceduresQuery,
  async ({ database }, { search, ...query }, options) => {
    const patterns = search?.match(/\S+/g)?.map((word) => `%${word.replace(/[\\%_]/g, '\\$&')}%`);
    const entries = await database.call(listProceduresRoutine, { ...query, patterns }, options);
    return toPage(entries, query.limit);
  },
);
