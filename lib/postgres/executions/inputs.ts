import { inputsQuery } from '../../store/executions.schemas.js';
import type { LoggedInput } from '../../store/executions.types.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { EXECUTION_REF } from './read.js';

/** A whole log may be larger than one PostgreSQL value, so it is read in parts. */
const PART_BYTES = 8 * 1024 * 1024;

const entry = result.row({ ordinal: result.number, createdAt: result.time, stored: result.text });
const part = result.row({
  subjectId: result.optional(result.text),
  entries: result.list(entry),
  more: result.boolean,
});

const inputsRoutine = new Routine({
  name: 'execution_inputs',
  parameters: { ...EXECUTION_REF, from: 'integer', limit: 'integer' },
  returns: part,
  access: 'read',
  declare: sql`
    subject text := mnemosyne.require_execution(_scope, _execution_id);
    logged record;
    entries json[] := '{}';
    bytes bigint := 0;
    more boolean := false;`,
  body: sql`
    FOR logged IN
      SELECT ordinal, created_at, input FROM mnemosyne.inputs
      WHERE (scope, execution_id) = (_scope, _execution_id) AND ordinal >= _from
      ORDER BY ordinal LIMIT _limit
    LOOP
      more := bytes > ${PART_BYTES};
      EXIT WHEN more;
      entries := entries || ${entry.from('logged', { stored: 'logged.input' })};
      bytes := bytes + octet_length(logged.input) + 50;
    END LOOP;
    RETURN ${part.of({ subjectId: 'subject', entries: 'entries', more: 'more' })};`,
});

export const routines = [inputsRoutine];

export const inputs = operation(inputsQuery, async ({ database, payloads }, query, options) => {
  const log: LoggedInput[] = [];
  for (;;) {
    const rest = { from: query.from + log.length, limit: query.limit && query.limit - log.length };
    const { subjectId, entries, more } = await database.call(
      inputsRoutine,
      { ...query, ...rest },
      options,
    );
    // Empty after a part that promised more: the log was pruned meanwhile, and half is no use.
    if (entries.length === 0) return [];
    for (const { ordinal, createdAt, stored } of entries) {
      const input = await payloads.open(stored, { scope: query.scope, subjectId });
      log.push({ ordinal, input, createdAt });
    }
    if (!more) return log;
  }
});
