import type { Page } from '../../store/store.types.js';
import { sql } from '../connection/routine.js';

// A cursor is "<microseconds>_<id>". It is made and read in SQL, as a Date has only milliseconds.
export const routines = [
  sql`
    CREATE OR REPLACE FUNCTION mnemosyne.cursor_at(_time timestamptz, _id uuid) RETURNS text
    LANGUAGE sql STABLE RETURN concat((extract(epoch FROM _time) * 1000000)::bigint, '_', _id);`,
  sql`
    CREATE OR REPLACE FUNCTION mnemosyne.cursor_time(_cursor text) RETURNS timestamptz
    LANGUAGE sql STABLE
    RETURN to_timestamp(0) + split_part(_cursor, '_', 1)::bigint * interval '1 microsecond';`,
  sql`
    CREATE OR REPLACE FUNCTION mnemosyne.cursor_id(_cursor text) RETURNS uuid
    LANGUAGE sql STABLE RETURN split_part(_cursor, '_', 2)::uuid;`,
];

export const PAGE_PARAMETERS = { limit: 'integer', cursor: 'text' } as const;

interface PageQuery {
  /** The JSON of one item. */
  item: string;
  /** A FROM clause and its WHERE clause. */
  from: string;
  time: string;
  direction: 'ASC' | 'DESC';
}

/** Returns a keyset page, and one row more to tell whether another page follows. */
export function returnPage({ item, from, time, direction }: PageQuery): string {
  return sql`
    RETURN array_to_json(ARRAY(
      SELECT json_build_array(mnemosyne.cursor_at(${time}, id), ${item})
      FROM ${from}
        AND (_cursor IS NULL OR (${time}, id) ${direction === 'ASC' ? '>' : '<'}
                                (mnemosyne.cursor_time(_cursor), mnemosyne.cursor_id(_cursor)))
      ORDER BY ${time} ${direction}, id ${direction}
      LIMIT _limit + 1));`;
}

export function toPage<Row, Item>(rows: unknown, limit: number, map: (row: Row) => Item) {
  const found = rows as [cursor: string, row: Row][];
  const page: Page<Item> = { items: found.slice(0, limit).map(([, row]) => map(row)) };
  if (found.length > limit) page.nextCursor = found[limit - 1]?.[0];
  return page;
}
