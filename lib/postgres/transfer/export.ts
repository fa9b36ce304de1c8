import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import pgvector from 'pgvector';
import type { CallOptions } from '../../store/call-options.js';
import { Routine, snakeCase, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { ping } from '../shared/compatibility.js';
import {
  FORMAT_VERSION,
  JSON_TEXT_FIELDS,
  metricsFields,
  RECORDS,
  SEALED_FIELDS,
} from './records.js';
import type { RecordType } from './records.js';

const FETCH_BYTES = 1024 * 1024;

/** Fields that are not simply a column of the row `t`. */
const EXPRESSIONS: Record<string, string> = {
  graph: 't.graph::text',
  embedding: sql`(
    SELECT embedding::text FROM mnemosyne.cue_vectors
    WHERE (scope, reasonlet_id, generation, cue_id) = (t.scope, t.reasonlet_id, _generation, t.id))`,
};

function select(type: RecordType, from: string, leaveOut: string[] = []): string {
  const fields = Object.keys(RECORDS[type].shape).filter((name) => !leaveOut.includes(name));
  const pairs = fields.map((name) => `'${name}', ${EXPRESSIONS[name] ?? `t.${snakeCase(name)}`}`);
  return sql`SELECT json_build_object('type', '${type}', ${pairs.join(', ')}) FROM (${from}) t`;
}

/** The executions that `owned` selects, each parent before its children, then their leftovers. */
function executionRecords(owned: string): string[] {
  const leftovers = (table: string, order: string) => sql`
    SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
      SELECT * FROM mnemosyne.${table} WHERE (scope, execution_id) = (e.scope, e.id)
      ORDER BY ${order} OFFSET 0
    ) own WHERE e.${owned} AND e.scope = _scope AND e.has_leftovers`;
  return [
    select(
      'execution',
      sql`SELECT * FROM mnemosyne.executions
          WHERE ${owned} AND scope = _scope AND isfinite(started_at) ORDER BY started_at, id`,
    ),
    select('position', leftovers('positions', 'execution_id')),
    select('input', leftovers('inputs', 'ordinal')),
  ];
}

const METRICS_COLUMNS = Object.keys(metricsFields).map(snakeCase).join(', ');

const SCOPE_RECORDS = [
  select(
    'reasonlet',
    sql`SELECT * FROM mnemosyne.reasonlets r, LATERAL (
          SELECT ${METRICS_COLUMNS} FROM mnemosyne.metrics
          WHERE (scope, reasonlet_id) = (r.scope, r.id) OFFSET 0
        ) m WHERE r.scope = _scope ORDER BY r.version, r.id`,
  ),
  select('definition', sql`SELECT * FROM mnemosyne.definitions WHERE scope = _scope`),
  select('cue', sql`SELECT * FROM mnemosyne.cues WHERE scope = _scope ORDER BY reasonlet_id, id`),
  ...executionRecords('scope = _scope'),
  select('spentKey', sql`SELECT * FROM mnemosyne.spent_keys WHERE scope = _scope`),
];

const SUBJECT_RECORDS = [
  select(
    'reasonlet',
    sql`SELECT * FROM mnemosyne.reasonlets
        WHERE (subject_id, scope) = (_subject_id, _scope) AND NOT impersonal`,
    Object.keys(metricsFields),
  ),
  select(
    'cue',
    sql`SELECT * FROM mnemosyne.cues WHERE (subject_id, scope) = (_subject_id, _scope)`,
  ),
  ...executionRecords('subject_id = _subject_id'),
];

/** One cursor over one statement is one snapshot, at whatever isolation level. */
const openRoutine = new Routine({
  name: 'open_export',
  parameters: { cursor: 'text', scope: 'text', subjectId: 'text' },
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

const fetchRoutine = new Routine({
  name: 'fetch_export',
  parameters: { cursor: 'text' },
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
        RETURN json_build_array(part, false);
      END IF;
      part := part || item;
      bytes := bytes + octet_length(item::text);
    END LOOP;
    RETURN json_build_array(part, true);`,
});

export const routines = [openRoutine, fetchRoutine];

interface Owner {
  scope: string;
  subjectId?: string;
}

type Row = Record<string, unknown>;

async function toRecord({ payloads }: Context, scope: string, row: Row): Promise<Row> {
  const owner = { scope, subjectId: (row.subjectId as string | null) ?? undefined };
  const record: Row = {};
  for (const [name, value] of Object.entries(row)) {
    if (value === null) continue;
    if (SEALED_FIELDS.has(name)) record[name] = await payloads.open(value as string, owner);
    else if (JSON_TEXT_FIELDS.has(name)) record[name] = JSON.parse(value as string);
    else if (name === 'embedding') record[name] = pgvector.fromSql(value);
    else record[name] = value;
  }
  return record;
}

const toLine = (record: Row) => `${JSON.stringify(record)}\n`;

async function* exportLines(context: Context, owner: Owner, options: CallOptions) {
  const cursor = `mnemosyne_${randomUUID()}`;
  const session = await context.database.open(options);
  try {
    await session.begin();
    const model = (await session.call(openRoutine, { cursor, ...owner })) ?? undefined;
    const kind = owner.subjectId === undefined ? 'scope' : 'subject';
    const { dimensions } = context;
    yield toLine({ type: 'header', format: FORMAT_VERSION, kind, dimensions, model });

    let records = 0;
    for (let more = true; more;) {
      let rows: Row[];
      [rows, more] = (await session.call(fetchRoutine, { cursor })) as [Row[], boolean];
      for (const row of rows) yield toLine(await toRecord(context, owner.scope, row));
      records += rows.length;
    }
    yield toLine({ type: 'end', records });
  } finally {
    await session.close();
  }
}

/** The stream takes its connection and its snapshot at the first read, so an unread one is free. */
export async function exportRecords(
  context: Context,
  owner: Owner,
  options?: CallOptions,
): Promise<Readable> {
  // Resolved now, as the stream may be read outside the caller's async context.
  const bound = { ...options, manager: context.database.managerFor(options) };
  await ping(context, bound);
  return Readable.from(exportLines(context, owner, bound), { signal: options?.signal });
}
