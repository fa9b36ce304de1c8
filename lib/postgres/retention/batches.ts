import { sql } from '../connection/routine.js';
import { atCtids } from '../shared/in-scope.js';

/*
 * Each kind of row is pruned by a function that takes up to `_size` rows after `resume_after`, and
 * sets that to the key of the last, as a JSON array. Resuming there keeps
 * a batch from reading the rows that earlier batches deleted or skipped.
 */

export const LOWEST_UUID = '00000000-0000-0000-0000-000000000000';

/** A walk along an index, through one scope. */
export interface Scan {
  table: string;
  /** What the other expressions call a row of the table. */
  row: string;
  /** The columns of the index after the scope, each with its type and lowest value. */
  key: [column: string, type: string, lowest: string][];
}

export function scanOrder({ row, key }: Scan): string {
  return key.map(([column]) => `${row}.${column}`).join(', ');
}

/** One range of the index. */
export function isAhead(scan: Scan): string {
  const { row, key } = scan;
  const values = key.map(
    ([, type, lowest], index) => sql`coalesce(resume_after ->> ${index}, '${lowest}')::${type}`,
  );
  return sql`${row}.scope = _scope AND (${scanOrder(scan)}) > (${values.join(', ')})`;
}

export const LOCKED = atCtids('locked');

interface Pruning extends Scan {
  /** Default: the table's. */
  name?: string;
  due: string;
  /** Further `OUT` parameters. */
  outputs?: string;
  declare?: string;
  /** What becomes of the rows that `LOCKED` selects. Default: they are deleted. */
  body?: string;
}

/** The function `prune_<name>`, which locks the next rows that are `due`, skipping held ones. */
export function pruning({ name, due, outputs = '', declare = '', body, ...scan }: Pruning): string {
  const { table, row } = scan;
  return sql`
    CREATE OR REPLACE FUNCTION mnemosyne.prune_${name ?? table}(
      _scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb,
      OUT taken integer${outputs && `, ${outputs}`}
    ) LANGUAGE plpgsql AS $$
    DECLARE
      locked tid[];
      ${declare}
    BEGIN
      SELECT coalesce(array_agg(${row}.ctid), '{}'), count(*),
             (array_agg(jsonb_build_array(${scanOrder(scan)})))[count(*)]
      INTO locked, taken, resume_after
      FROM (
        SELECT ${row}.ctid, ${scanOrder(scan)} FROM mnemosyne.${table} ${row}
        WHERE ${isAhead(scan)} AND ${due}
        ORDER BY ${scanOrder(scan)} LIMIT _size FOR UPDATE SKIP LOCKED
      ) ${row};
      ${body ?? sql`DELETE FROM mnemosyne.${table} WHERE ${LOCKED};`}
    END $$;`;
}

/** Whether every row of `from` meets `condition` and could be locked, so a cascade will not wait. */
export function lockedAll(from: string, condition = 'true'): string {
  return sql`(
    SELECT count(*) = 0 OR count(*) = (
      SELECT count(*) FROM (
        SELECT FROM ${from} AND ${condition} FOR UPDATE SKIP LOCKED) free)
    FROM ${from})`;
}
