import { sql } from '../connection/routine.js';

/**
 * Each kind is pruned by a function that takes up to `_size` rows after `resume_after`, and says
 * where it stopped. Resuming there keeps a batch from wading through the rows that earlier batches
 * deleted or skipped.
 */
export const KIND_PARAMETERS = sql`
  _scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer`;

/** The columns that order a kind's rows after the scope, each with its type and lowest value. */
export type Key = [column: string, type: string, lowest: string][];

export const LOWEST_UUID = '00000000-0000-0000-0000-000000000000';

interface Walk {
  /** The filter that keeps to the scope and starts after `resume_after`. */
  ahead: string;
  order: string;
  /** The value of `resume_after` for the current row. */
  place: string;
}

/** Writes `statement` once for one scope and once for all, since each needs its own index range. */
export function walk(row: string, key: Key, statement: (walk: Walk) => string): string {
  const fullKey: Key = [['scope', 'text', ''], ...key];
  const columns = fullKey.map(([column]) => `${row}.${column}`);
  const values = fullKey.map(
    ([, type, lowest], index) => sql`coalesce(resume_after ->> ${index}, '${lowest}')::${type}`,
  );
  const after = (from: number) =>
    sql`(${columns.slice(from).join(', ')}) > (${values.slice(from).join(', ')})`;
  const order = columns.join(', ');
  const place = sql`jsonb_build_array(${order})`;

  return sql`
    IF _scope IS NULL THEN
      ${statement({ ahead: after(0), order, place })}
    ELSE
      ${statement({ ahead: sql`${row}.scope = _scope AND ${after(1)}`, order, place })}
    END IF;`;
}

/** Locks the next due rows, skipping held ones, and sets `locked`, `taken` and `resume_after`. */
export function lockNext(table: string, row: string, key: Key, due: string): string {
  return walk(
    row,
    key,
    ({ ahead, order, place }) => sql`
      SELECT coalesce(array_agg(${row}.ctid), '{}'), count(*), (array_agg(${place}))[count(*)]
      INTO locked, taken, resume_after
      FROM (
        SELECT ${row}.ctid, ${order} FROM mnemosyne.${table} ${row}
        WHERE ${ahead} AND ${due}
        ORDER BY ${order} LIMIT _size FOR UPDATE SKIP LOCKED
      ) ${row};`,
  );
}

/** The rows that `lockNext` locked. */
export const IS_LOCKED = sql`ctid = ANY (locked) AND (_scope IS NULL OR scope = _scope)`;

/** Whether every row of `from` meets `condition` and could be locked, so a cascade will not wait. */
export function lockedAll(from: string, condition = 'true'): string {
  return sql`(
    SELECT count(*) = 0 OR count(*) = (
      SELECT count(*) FROM (
        SELECT FROM ${from} AND ${condition} FOR UPDATE SKIP LOCKED) free)
    FROM ${from})`;
}
