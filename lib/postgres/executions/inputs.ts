import type * as z from 'zod';
import type { CallOptions } from '../../store/call-options.js';
import type { inputsQuery } from '../../store/executions.schemas.js';
import type { LoggedInput } from '../../store/executions.types.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { EXECUTION_REF, findExecution, ownedBy } from './read.js';

/** A whole log may be larger than one PostgreSQL value, so it is read in parts. */
const PART_BYTES = 8 * 1024 * 1024;

const inputsRoutine = new Routine({
  name: 'execution_inputs',
  parameters: { ...EXECUTION_REF, from: 'integer', limit: 'integer' },
  access: 'read',
  declare: sql`
    subject text;
    entry record;
    part json[] := '{}';
    bytes bigint := 0;`,
  body: sql`
    ${findExecution(sql`SELECT subject_id INTO subject`)}
    FOR entry IN
      SELECT ordinal, created_at, input FROM mnemosyne.inputs
      WHERE (scope, execution_id) = (_scope, _execution_id) AND ordinal >= _from
      ORDER BY ordinal LIMIT _limit
    LOOP
      IF bytes > ${PART_BYTES} THEN
        RETURN json_build_array(subject, part, true);
      END IF;
      part := part || json_build_array(entry.ordinal, entry.created_at, entry.input);
      bytes := bytes + octet_length(entry.input) + 50;
    END LOOP;
    RETURN json_build_array(subject, part, false);`,
});

export const routines = [inputsRoutine];

type Part = [
  subject: string | null,
  entries: [ordinal: number, createdAt: string, input: string][],
  more: boolean,
];

export async function inputs(
  { database, payloads }: Context,
  query: z.output<typeof inputsQuery>,
  options?: CallOptions,
): Promise<LoggedInput[]> {
  const log: LoggedInput[] = [];
  for (;;) {
    const rest = { from: query.from + log.length, limit: query.limit && query.limit - log.length };
    const part = await database.call(inputsRoutine, { ...query, ...rest }, options);
    const [subject, entries, more] = part as Part;
    // Empty after a part that promised more: the log was pruned meanwhile, and half is no use.
    if (entries.length === 0) return [];
    for (const [ordinal, createdAt, stored] of entries) {
      const input = await payloads.open(stored, ownedBy(query, subject));
      log.push({ ordinal, input, createdAt: new Date(createdAt) });
    }
    if (!more) return log;
  }
}
