import type { DataSource } from 'typeorm';
import { sql } from '../connection/routine.js';
import { ENCODED } from '../shared/payloads.js';

const HOLDS_ENCODED = sql`
  SELECT EXISTS (SELECT FROM mnemosyne.cues WHERE pg_catalog.starts_with(question, $1))
      OR EXISTS (SELECT FROM mnemosyne.positions p WHERE pg_catalog.starts_with(p.position, $1))
      OR EXISTS (SELECT FROM mnemosyne.turns t WHERE pg_catalog.starts_with(t.content, $1))
      OR EXISTS (SELECT FROM mnemosyne.lessons l WHERE pg_catalog.starts_with(l.text, $1))
      AS holds`;

/** Whether the application uses a payload codec, for a tool that was not told of one. */
export async function holdsEncodedPayloads(dataSource: DataSource): Promise<boolean> {
  const [{ holds }] = await dataSource.query<[{ holds: boolean }]>(HOLDS_ENCODED, [ENCODED]);
  return holds;
}
