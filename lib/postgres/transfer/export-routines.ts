import * as result from '../connection/result.js';
import { Routine, snakeCase, sql } from '../connection/routine.js';
import { REPORT_FIELDS } from '../lessons/rows.js';
import { METRICS_FIELDS } from '../shared/metrics-rows.js';
import { columnsOf } from '../shared/stored-fields.js';
import { isOfLessons, RECORDS } from './records.js';
import type { RecordType } from './records.js';
import { EARLIER_ORIGIN } from './run-origins.js';

const FETCH_BYTES = 1024 * 1024;

/** Fields that are not simply a column of the row `t`. */
const EXPRESSIONS: Record<string, string> = {
  graph: 't.graph::text',
  graphDigest: sql`CASE WHEN t.status = 'retired' THEN t.graph_digest END`,
  // Left out where it is what an import assumes.
  runsByOrigin: sql`nullif(nullif(
    mnemosyne.all_runs_by_origin(t.runs_by_origin, t.origin, t.last_run_number),
    jsonb_build_object('${EARLIER_ORIGIN}', t.last_run_number)), '{}')`,
  embedding: sql`(
    SELECT embedding::text FROM mnemosyne.cue_vectors
    WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, t.reasonlet_id, _generation, t.id))`,
};

function select(type: RecordType, from: string, leaveOut: string[] = []): string {
  const fields = Object.keys(RECORDS[type].shape).filter((name) => !leaveOut.includes(name));
  const pairs = fields.map((name) => `'${name}', ${EXPRESSIONS[name] ?? `t.${snakeCase(name)}`}`);
  if (isOfLessons(type)) pairs.push(`'encodedDigest', t.encoded_digest`);
  return sql`SELECT json_build_object('type', '${type}', ${pairs.join(', ')}) FROM (${from}) t`;
}

/** The executions that `owned` selects, each parent before its children, then their leftovers. */
function executionRecords(owned: string, leaveOut?: string[]): string[] {
  const leftovers = (table: string, order: string) => sql`
    SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
      SELECT * FROM mnemosyne.${table} WHERE (scope, execution_id) = (_scope, e.id)
      ORDER BY ${order} OFFSET 0
    ) own WHERE ${owned} AND e.has_leftovers`;
  const executions = sql`SELECT * FROM mnemosyne.executions e WHERE ${owned} ORDER BY started_at, id`;
  return [
    select('execution', executions, leaveOut),
    select('input', leftovers('inputs', 'ordinal')),
    select('position', leftovers('positions', 'execution_id')),
    select('openRun', leftovers('open_runs', 'execution_id')),
    select(
      'turn',
      sql`SELECT turn.*, (
            SELECT saved_at FROM mnemosyne.open_runs
            WHERE (scope, execution_id) = (_scope, turn.execution_id))
          FROM (${leftovers('turns', 'ordinal')}) turn`,
    ),
    select(
      'runFacts',
      sql`SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
            SELECT * FROM mnemosyne.run_facts WHERE (scope, execution_id) = (_scope, e.id) OFFSET 0
          ) own WHERE ${owned}`,
    ),
  ];
}

/** The reports come first, since an error's text is stored only where enough of them are. */
function lessonRecords(owned: string): string[] {
  const { subjectId: _, ...fields } = REPORT_FIELDS;
  return [
    select(
      'lessonReport',
      sql`SELECT ${columnsOf(fields)}, encoded_digest, nullif(subject_id, '') AS subject_id
          FROM mnemosyne.lesson_reports WHERE ${owned}`,
    ),
    select('lesson', sql`SELECT * FROM mnemosyne.lessons WHERE ${owned}`),
  ];
}

const SCOPE_RECORDS = [
  select(
    'erasure',
    sql`SELECT key, encode(digest, 'hex') AS digest, erased_at FROM mnemosyne.erased_subjects
        WHERE scope = _scope`,
  ),
  select(
    'reasonlet',
    sql`SELECT * FROM mnemosyne.reasonlets r, LATERAL (
          SELECT origin, ${columnsOf(METRICS_FIELDS)} FROM mnemosyne.metrics
          WHERE (scope, reasonlet_id) = (_scope, r.id) OFFSET 0
        ) m WHERE r.scope = _scope ORDER BY r.version, r.id`,
  ),
  select('definition', sql`SELECT * FROM mnemosyne.definitions WHERE scope = _scope`),
  select('cue', sql`SELECT * FROM mnemosyne.cues WHERE scope = _scope ORDER BY reasonlet_id, id`),
  ...executionRecords(sql`e.scope = _scope AND isfinite(e.started_at)`),
  select('spentKey', sql`SELECT * FROM mnemosyne.spent_keys WHERE scope = _scope`),
  ...lessonRecords(sql`scope = _scope`),
  select('rule', sql`SELECT * FROM mnemosyne.rules WHERE scope = _scope`),
];

/** What these leave out would tell of other people's runs and questions. */
const SUBJECT_RECORDS = [
  select(
    'reasonlet',
    sql`SELECT * FROM mnemosyne.reasonlets
        WHERE (subject_id, scope) = (_subject_id, _scope) AND NOT impersonal`,
    Object.keys(METRICS_FIELDS),
  ),
  select(
    'cue',
    sql`SELECT * FROM mnemosyne.cues WHERE (subject_id, scope) = (_subject_id, _scope)`,
    ['redundancy'],
  ),
  ...executionRecords(sql`(e.subject_id, e.scope) = (_subject_id, _scope)`, ['runNumber']),
  ...lessonRecords(sql`(subject_id, scope) = (_subject_id, _scope)`),
];

/** On Citus, the scope leads each call to the worker that has the cursor. */
const CURSOR = { cursor: 'text', scope: 'text' } as const;

/** One cursor over one statement is one snapshot, at whatever isolation level. Gives the model. */
export const openRoutine = new Routine({
  name: 'open_export',
  parameters: { ...CURSOR, subjectId: 'text' },
  returns: result.optional(result.text),
  access: 'read',
  declare: sql`records refcursor := _cursor;`,
  body: sql`
    IF _subject_id IS NULL THEN
      OPEN records NO SCROLL FOR ${SCOPE_RECORDS.join('\nUNION ALL\n')};
    ELSE
      OPEN records NO SCROLL FOR ${SUBJECT_RECORDS.join('\nUNION ALL\n')};
    END IF;
    RETURN (SELECT to_json(value) FROM mnemosyne.settings WHERE key = 'model');`,
});

const fetched = result.row({
  rows: result.list(result.document<Record<string, unknown>>()),
  more: result.boolean,
});

export const fetchRoutine = new Routine({
  name: 'fetch_export',
  parameters: CURSOR,
  returns: fetched,
  access: 'read',
  slow: true,
  settings: { timezone: `'UTC'`, extra_float_digits: '1' },
  declare: sql`
    records refcursor := _cursor;
    item json;
    part json[] := '{}';
    bytes bigint := 0;`,
  body: sql`
    WHILE bytes < ${FETCH_BYTES} LOOP
      FETCH records INTO item;
      IF NOT FOUND THEN
        CLOSE records;
        RETURN ${fetched.of({ rows: 'part', more: 'false' })};
      END IF;
      part := part || item;
      bytes := bytes + octet_length(item::text);
    END LOOP;
    RETURN ${fetched.of({ rows: 'part', more: 'true' })};`,
});

export const closeRoutine = new Routine({
  name: 'close_export',
  parameters: CURSOR,
  returns: result.nothing,
  access: 'read',
  declare: sql`records refcursor := _cursor;`,
  body: sql`
    CLOSE records;
    RETURN NULL;`,
});

export const routines = [openRoutine, fetchRoutine, closeRoutine];
