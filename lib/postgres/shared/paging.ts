import type { Page } from '../../store/store.types.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import type { Arguments, Parameters, Routine } from '../connection/routine.js';
import type { Operation } from '../operation.js';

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

/** Whether the row with this `time` and `id` comes after `cursor`, which may be null. */
export function isPastCursor(cursor: string, time: string, id: string, order: 'ASC' | 'DESC') {
  return sql`(${cursor} IS NULL OR (${time}, ${id}) ${order === 'ASC' ? '>' : '<'}
    (mnemosyne.cursor_time(${cursor}), mnemosyne.cursor_id(${cursor})))`;
}

/** An item of a page, with the cursor that continues after it. */
export const pageEntry = <T>(item: result.ResultType<T>) =>
  result.row({ cursor: result.text, item });

/** A routine gives one entry more than `limit`, to tell whether another page follows. */
export function toPage<T>(entries: { cursor: string; item: T }[], limit: number): Page<T> {
  const page: Page<T> = { items: entries.slice(0, limit).map(({ item }) => item) };
  if (entries.length > limit) page.nextCursor = entries[limit - 1]?.cursor;
  return page;
}

/** For an operation whose input is the arguments of a routine that gives the entries of a page. */
export function paging<P extends Parameters, T>(
  routine: Routine<P, { cursor: string; item: T }[]>,
): Operation<Arguments<P> & { limit: number }, Page<T>> {
  return async ({ database }, query, options) =>
    toPage(await database.call(routine, query, options), query.limit);
}
