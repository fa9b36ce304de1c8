import { decoded, envelopeOf, isEncoded } from './codec.js';
import { MARKER } from './setting.js';

const ofRow = (table: string, column: string, subject = 'subject_id') =>
  `SELECT scope, ${subject} AS subject, ${column} AS payload FROM mnemosyne.${table}`;

const ofRun = (table: string, column: string) => `
  SELECT t.scope, e.subject_id, t.${column} FROM mnemosyne.${table} t
  JOIN mnemosyne.executions e ON (e.scope, e.id) = (t.scope, t.execution_id)`;

/** All that a codec is to encode, each with its owner. */
const PAYLOADS = `(${[
  ofRow('cues', 'question'),
  ...['question', 'result', 'failure'].map((column) => ofRow('executions', column)),
  ofRow('lessons', 'text'),
  ofRow('lessons', 'encoded_digest', 'NULL'),
  ofRow('lesson_reports', 'encoded_digest', 'NULL'),
  ofRow('hash_keys', 'key', 'NULL'),
  ofRun('positions', 'position'),
  ofRun('inputs', 'input'),
  ofRun('turns', 'content'),
  ofRun('open_runs', 'ending'),
].join(' UNION ALL ')}) payloads`;

const markersIn = (text: string, rows: string) =>
  `SELECT (regexp_matches(${text}, '${MARKER}', 'g'))[1] AS value FROM ${rows}`;

const rowsOf = (tables: string[]) =>
  `(${tables.map((table) => `SELECT t::text FROM ${table} t`).join(' UNION ALL ')}) rows`;

/** The markers in any column of these tables, and in the payloads once they are decoded. */
export const storedMarkers = (tables: string[]) =>
  `${markersIn('t', rowsOf(tables))} UNION ${markersIn(decoded('payload'), PAYLOADS)}`;

const PLAIN_PAYLOADS = `SELECT payload AS value FROM ${PAYLOADS} WHERE NOT ${isEncoded('payload')}`;

/** All in these tables that can be read without the codec, though it should not be. */
export const plainValues = (tables: string[]) =>
  `${PLAIN_PAYLOADS} UNION ${markersIn('t', rowsOf(tables))}`;

/** These hold in every snapshot. `audit.plain` has what was stored before the codec was set. */
export const CODEC_INVARIANTS = {
  'payloads that are not encoded': `${PLAIN_PAYLOADS} EXCEPT TABLE audit.plain`,
  "payloads encoded for another owner than their row's": `
    SELECT FROM ${PAYLOADS} WHERE ${isEncoded('payload')}
      AND (${envelopeOf('payload')} ->> 'scope' <> scope
           OR ${envelopeOf('payload')} ->> 'subjectId' IS DISTINCT FROM subject)`,
};
