import { snakeCase } from './sql.js';

/*
 * What a routine returns. Results travel as JSON, and rows as positional arrays, since building and
 * parsing them is most of a small search. One declaration gives both the SQL that builds a row and
 * the code that reads it, so the two cannot disagree on the order of the columns.
 */

export interface ResultType<T> {
  parse(json: unknown): T;
  /** Converts a column's SQL value, where PostgreSQL's own JSON for it will not do. */
  encode?: (expression: string) => string;
}

export type Parsed<Type> = Type extends ResultType<infer T> ? T : never;

type Columns = Record<string, ResultType<unknown>>;

export interface RowType<C extends Columns> extends ResultType<{ [K in keyof C]: Parsed<C[K]> }> {
  /** The SQL that builds this row from an expression for each column. */
  of(expressions: Record<keyof C, string>): string;
  /** The same from the columns of the row `source` that have these names, except for `others`. */
  from(source: string, others?: Partial<Record<keyof C, string>>): string;
}

function mismatch(expected: string): never {
  throw new TypeError(`A database function did not return ${expected}, as it declares`);
}

export const nothing: ResultType<void> = { parse: () => undefined };

export const text: ResultType<string> = {
  parse: (json) => (typeof json === 'string' ? json : mismatch('text')),
};

export const number: ResultType<number> = {
  parse: (json) => (typeof json === 'number' ? json : mismatch('a number')),
};

export const boolean: ResultType<boolean> = {
  parse: (json) => (typeof json === 'boolean' ? json : mismatch('a boolean')),
};

/** Half a microsecond, which keeps a whole millisecond from being rounded down as a float. */
const ROUNDING_MS = 0.0005;

export const time: ResultType<Date> = {
  encode: (expression) => `date_part('epoch', ${expression}) * 1000`,
  parse: (json) => new Date(number.parse(json) + ROUNDING_MS),
};

export function oneOf<const Value extends string>(values: readonly Value[]): ResultType<Value> {
  return { parse: (json) => values.find((value) => value === json) ?? mismatch(values.join('|')) };
}

/** A JSON document that was checked when it was stored, such as a graph. */
export function document<T>(): ResultType<T> {
  return { parse: (json) => json as T };
}

export function nullable<T>(type: ResultType<T>): ResultType<T | null> {
  return { encode: type.encode, parse: (json) => (json === null ? null : type.parse(json)) };
}

/** Reads NULL as `undefined`. A row leaves such a column out. */
export function optional<T>(type: ResultType<T>): ResultType<T | undefined> {
  return { encode: type.encode, parse: (json) => (json === null ? undefined : type.parse(json)) };
}

export function list<T>(type: ResultType<T>): ResultType<T[]> {
  return {
    parse: (json) =>
      Array.isArray(json) ? json.map((item) => type.parse(item)) : mismatch('a list'),
  };
}

export function mapped<T, U>(type: ResultType<T>, map: (value: T) => U): ResultType<U> {
  return { encode: type.encode, parse: (json) => map(type.parse(json)) };
}

export function row<C extends Columns>(columns: C): RowType<C> {
  const entries = Object.entries(columns);
  function build(expressionOf: (name: string) => string): string {
    const values = entries.map(([name, { encode = String }]) => encode(expressionOf(name)));
    return `json_build_array(${values.join(', ')})`;
  }
  return {
    of: (expressions) => build((name) => expressions[name]!),
    from: (source, others) => build((name) => others?.[name] ?? `${source}.${snakeCase(name)}`),
    parse(json) {
      if (!Array.isArray(json) || json.length !== entries.length) {
        return mismatch(`a row of ${Object.keys(columns).join(', ')}`);
      }
      const fields: Record<string, unknown> = {};
      entries.forEach(([name, type], index) => {
        const value = type.parse(json[index]);
        if (value !== undefined) fields[name] = value;
      });
      return fields as Parsed<RowType<C>>;
    },
  };
}
