import type { DataSource } from 'typeorm';
import { sql } from '../connection/routine.js';
import { ENCODED } from '../shared/payloads.js';

const PAYLOAD_COLUMNS = {
  cues: 'question',
  positions: 'position',
  turns: 'content',
  lessons: 'text',
};

/** Citus fetches a subquery's rows whole, so each needs a column and a limit. */
const hasEncoded = ([table, column]: [string, string]) => sql`
  EXISTS (SELECT 1 FROM mnemosyne.${table} t WHERE pg_catalog.starts_with(t.${column}, $1) LIMIT 1)`;

const HOLDS_ENCODED = sql`SELECT ${Object.entries(PAYLOAD_COLUMNS).map(hasEncoded).join(' OR ')} AS holds`;

/** Whether the application uses a payload codec, for a tool that was not told of one. */
export async function holdsEncodedPayloads(dataSource: DataSource): Promise<boolean> {
  const [{ holds }] = await dataSource.query<[{ holds: boolean }]>(HOLDS_ENCODED, [ENCODED]);
  return holds;
}
