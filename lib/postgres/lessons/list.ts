import { LESSON_STATUSES } from '../../model/lesson.js';
import { lessonsQuery } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { isPastCursor, PAGE_PARAMETERS, pageEntry, toPage } from '../shared/paging.js';
import { isFaded } from './rules.js';
import { openText, storedText, storedTextJson } from './stored-text.js';

/**
 * A list counts a lesson's results over this many recent runs. A counter on its row would make
 * concurrent runs wait for each other.
 */
const COUNTED_RUNS = 10_000;

const { number } = result;
const shown = result.row({ runs: number, successes: number, failures: number });
const lesson = result.row({
  id: result.text,
  status: result.oneOf(LESSON_STATUSES),
  stored: storedText,
  reasonletId: result.optional(result.text),
  faded: result.boolean,
  subjects: number,
  lastSeenOn: result.optional(result.time),
  createdAt: result.time,
  shown,
});
const entry = pageEntry(lesson);

const listRoutine = new Routine({
  name: 'list_lessons',
  parameters: {
    scope: 'text',
    status: 'text',
    origin: 'text',
    tool: 'text',
    reasonletId: 'uuid',
    ...PAGE_PARAMETERS,
  },
  returns: result.list(entry),
  access: 'read',
  declare: sql`lineage uuid;`,
  body: sql`
    IF _reasonlet_id IS NOT NULL THEN
      lineage := mnemosyne.require_reasonlet(_scope, _reasonlet_id);
    END IF;
    RETURN array_to_json(ARRAY(
      WITH showings AS MATERIALIZED (
        SELECT id, count(*) AS runs, count(*) FILTER (WHERE success) AS successes,
               count(*) FILTER (WHERE NOT success) AS failures
        FROM (
          SELECT shown_lessons, effective_success AS success FROM mnemosyne.executions
          WHERE scope = _scope AND shown_lessons IS NOT NULL
          ORDER BY ended_at DESC LIMIT ${COUNTED_RUNS}
        ) latest, unnest(shown_lessons) id
        GROUP BY id
      )
      SELECT ${entry.of({
        cursor: 'mnemosyne.cursor_at(l.created_at, l.id)',
        item: lesson.from('l', {
          stored: storedTextJson('l'),
          faded: isFaded('l'),
          subjects: sql`(
            SELECT count(*) FROM mnemosyne.lesson_reports WHERE (scope, digest) = (_scope, l.digest))`,
          shown: shown.of({
            runs: 'coalesce(s.runs, 0)',
            successes: 'coalesce(s.successes, 0)',
            failures: 'coalesce(s.failures, 0)',
          }),
        }),
      })}
      FROM mnemosyne.lessons l LEFT JOIN showings s ON s.id = l.id
      WHERE l.scope = _scope AND l.text IS NOT NULL
        AND (_status IS NULL OR l.status = _status) AND (_origin IS NULL OR l.origin = _origin)
        AND (_tool IS NULL OR l.tool = _tool) AND (lineage IS NULL OR l.lineage_id = lineage)
        AND ${isPastCursor('_cursor', 'l.created_at', 'l.id', 'DESC')}
      ORDER BY l.created_at DESC, l.id DESC LIMIT _limit + 1));`,
});

export const routines = [listRoutine];

export const listLessons = operation(
  lessonsQuery,
  async ({ database, payloads }, query, options) => {
    const page = toPage(await database.call(listRoutine, query, options), query.limit);
    const items = page.items.map(async ({ stored, ...fields }) => ({
      ...fields,
      origin: stored.origin,
      tool: stored.tool,
      text: null,
      ...(await openText(payloads, query.scope, stored)),
    }));
    return { ...page, items: await Promise.all(items) };
  },
);
