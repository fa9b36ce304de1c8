import { START_DECLARATION, START_PARAMETERS } from './capture-start.js';
import type { CaptureStart } from './capture-start.js';
import { FAILURE_KEY, RAISED_STATES, STALE_STATE } from './errors.js';
import { encodeParameter } from './parameters.js';
import type { ParameterType, ParameterValues } from './parameters.js';
import type { ResultType } from './result.js';
import { ROUTINES_VERSION } from './routines-version.js';
import { snakeCase, sql } from './sql.js';

export { snakeCase, sql };

/** A PL/pgSQL statement that ends the call with an expected failure. */
export function raise(code: keyof typeof RAISED_STATES, message: string, ...values: string[]) {
  const format = [`'${message.replaceAll("'", "''")}'`, ...values].join(', ');
  return sql`RAISE EXCEPTION ${format} USING ERRCODE = '${RAISED_STATES[code]}'`;
}

/** The same, where the caller's `expected` no longer holds. */
export const raiseStale = (what: string) =>
  sql`RAISE EXCEPTION '${what} has changed since it was read' USING ERRCODE = '${STALE_STATE}'`;

/** What an instance expects of the database. Every call carries it, and the routine checks it. */
export interface Expectations {
  /** Null for maintenance that works on any model's vectors. */
  dimensions: number | null;
  model: string | undefined;
}

export type Parameters = Record<string, ParameterType>;
export type Arguments<P extends Parameters> = {
  [Name in keyof P]?: ParameterValues[P[Name]] | null;
};

interface RoutineSpec<P extends Parameters, R = unknown> {
  name: string;
  /** In SQL, `reasonletId` is `_reasonlet_id`. */
  parameters: P;
  returns: ResultType<R>;
  /**
   * `read` sees one snapshot. `write` shares the lock on `_scope`, and `erase` holds it alone.
   * `maintain` writes without it, and must never wait for a row.
   */
  access: 'read' | 'write' | 'erase' | 'maintain';
  /** Storing or searching a vector is what pins the embedding model. Text is an SQL condition. */
  usesVectors?: boolean | string;
  /** The call option `startedAt` is in scope as `_began_at`. It may be too early, never too late. */
  dated?: boolean;
  /** Its time grows with the data, so it gets the time-out for maintenance. */
  slow?: boolean;
  /**
   * Citus runs a routine with a `scope` on that scope's worker, where it can reach nothing else. One
   * that reads other scopes, or writes a table that they share, must stay where it was called.
   */
  beyondScope?: boolean;
  settings?: Record<string, string>;
  declare?: string;
  /** Returns JSON. The model's current generation is in scope as `_generation`. */
  body: string;
}

/** For a query whose best plan depends on which of its filters are given. */
export const PLAN_EACH_CALL = { plan_cache_mode: 'force_custom_plan' };

// Every statement is written for an index. These keep it there whatever the statistics say.
const PLANNER_SETTINGS = {
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  jit: 'off',
};

// Citus chooses a worker as it plans, and refuses a forced generic plan, which knows no scope.
const CITUS_PLANNER_SETTINGS = { ...PLANNER_SETTINGS, plan_cache_mode: 'auto' };

/** The database that functions are installed in. */
export interface Target {
  searchPath: string;
  /** Citus has spread its tables over workers. */
  distributed: boolean;
}

const SCOPE_LOCKS: Partial<Record<RoutineSpec<Parameters>['access'], string>> = {
  write: sql`PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));`,
  erase: sql`PERFORM pg_advisory_xact_lock(mnemosyne.scope_lock_key(_scope));`,
};

export interface CallSettings {
  /** How long the call may wait for each lock. By default, as long as the connection allows. */
  lockTimeoutMs?: number;
  start?: CaptureStart;
}

/** The parameters that every routine begins with. */
const EXPECTATIONS = ['_version integer', '_dimensions integer', '_model text'];

/** Comes first, since even reading the settings may wait. It holds until the transaction ends. */
const LIMIT_LOCK_WAITS = sql`
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;`;

/** What a routine gives, having done nothing, if the model must be pinned first. */
const UNPINNED_KEY = 'mnemosyne_unpinned';
const RETURN_IF_UNPINNED = sql`
  IF _generation IS NULL THEN
    RETURN '{"${UNPINNED_KEY}": true}';
  END IF;`;

export function asksForPin(answer: unknown): boolean {
  return (answer as Record<string, unknown> | null | undefined)?.[UNPINNED_KEY] === true;
}

/**
 * `try_<name>` returns a routine's failure instead of raising it, and restores the lock time-out. That
 * leaves the host's transaction usable with no savepoint, which would undo its concurrent statements too.
 */
const wrapper = (name: string, signature: string, names: string, searchPath: string) => sql`
  CREATE OR REPLACE FUNCTION mnemosyne.try_${name}(${signature})
  RETURNS json LANGUAGE plpgsql AS $$
  DECLARE
    hosts_timeout text := current_setting('lock_timeout');
    answer json;
    context text;
  BEGIN
    answer := mnemosyne.${name}(${names});
    PERFORM set_config('lock_timeout', hosts_timeout, true);
    RETURN answer;
  EXCEPTION WHEN OTHERS OR query_canceled THEN
    IF SQLSTATE NOT LIKE 'MN%' THEN
      GET STACKED DIAGNOSTICS context = PG_EXCEPTION_CONTEXT;
      RAISE LOG 'mnemosyne: % (%)', SQLERRM, SQLSTATE USING DETAIL = context;
    END IF;
    RETURN json_build_object('${FAILURE_KEY}', json_build_object('code', SQLSTATE, 'message', SQLERRM));
  END $$
  SET search_path = ${searchPath};`;

// No operator and no unqualified name in a query that Node sends, so that the host's search_path plays no part.
const WRAPPER_PARAMETERS = sql`
  SELECT pg_catalog.to_json(pg_catalog.pg_get_function_identity_arguments(pg_catalog.to_regproc($1)))`;

/**
 * A database function that Node calls: one round trip, atomic, and with cached plans that are
 * safe behind a transaction pooler. The functions it calls inherit its settings.
 */
export class Routine<P extends Parameters = Parameters, R = unknown> {
  readonly name: string;
  readonly slow: boolean;
  readonly dated: boolean;
  readonly reads: boolean;
  readonly erases: boolean;
  /**
   * Whether it can block on a lock and sets no `lock_timeout` itself, so that `LockWaits` applies.
   */
  readonly waitsForLocks: boolean;
  /** Whether Citus runs it on the worker that holds its scope. */
  readonly delegated: boolean;
  /** Gives what `isWrapper` reads. */
  readonly wrapperLookup: { text: string; values: string[] };
  private readonly names: string;
  private readonly parameters: [string, ParameterType][];
  /** Each as `_name type`. */
  private readonly declarations: string[];
  private readonly placeholders: string;

  constructor(private readonly spec: RoutineSpec<P, R>) {
    const { name, access, slow = false, dated = false, beyondScope = false, settings } = spec;
    this.name = name;
    this.slow = slow;
    this.dated = dated;
    this.reads = access === 'read';
    this.erases = access === 'erase';
    this.waitsForLocks = access in SCOPE_LOCKS && !settings?.lock_timeout;
    this.delegated = 'scope' in spec.parameters && !beyondScope;
    this.wrapperLookup = { text: WRAPPER_PARAMETERS, values: [`mnemosyne.try_${name}`] };
    this.parameters = Object.entries(spec.parameters);
    this.declarations = [
      ...EXPECTATIONS,
      ...this.parameters.map(([key, type]) => `_${snakeCase(key)} ${type}`),
      ...(dated ? START_PARAMETERS : []),
      ...(this.waitsForLocks ? ['_lock_timeout text'] : []),
    ];
    this.names = namesIn(this.declarations);
    this.placeholders = this.declarations.map(placeholder).join(', ');
  }

  /** Whether the installed wrapper, of which `wrapperLookup` gave the parameters, takes our arguments. */
  isWrapper(parameters: unknown): boolean {
    return typeof parameters === 'string' && namesIn(parameters.split(', ')) === this.names;
  }

  /** A bare call on parameters, which is the only form that Citus delegates. */
  invocation(
    expected: Expectations,
    args: Arguments<P>,
    { lockTimeoutMs, start }: CallSettings = {},
    wrapped = false,
  ): { text: string; values: unknown[] } {
    const own = this.parameters.map(([key, type]) => encodeParameter(type, args[key]));
    const values = [ROUTINES_VERSION, expected.dimensions, expected.model ?? null, ...own];
    if (this.dated) values.push(start?.ageMs ?? null, start?.beganAtMs ?? null);
    if (this.waitsForLocks) values.push(lockTimeoutMs ?? null);
    const name = wrapped ? `try_${this.name}` : this.name;
    return { text: `SELECT mnemosyne.${name}(${this.placeholders})`, values };
  }

  /** A statement for a routine with the same parameters. Citus delegates it only in this form. */
  callInto(variable: string): string {
    return sql`SELECT * INTO ${variable} FROM mnemosyne.${this.name}(${this.names});`;
  }

  parse(json: unknown): R {
    return this.spec.returns.parse(json);
  }

  /** The SQL of the function, and that of its wrapper. */
  definition({ searchPath, distributed }: Target): string {
    const { name, access, usesVectors = false, settings, declare = '', body } = this.spec;
    const signature = this.declarations.join(', ');
    const planner = distributed ? CITUS_PLANNER_SETTINGS : PLANNER_SETTINGS;
    const clauses = Object.entries({ search_path: searchPath, ...planner, ...settings });
    const holdShard = sql`_shard bigint := mnemosyne.require_own_shard(_scope, ${!this.reads});`;
    const routine = sql`
      CREATE OR REPLACE FUNCTION mnemosyne.${name}(${signature})
      RETURNS json LANGUAGE plpgsql ${this.reads ? 'STABLE' : 'VOLATILE'} AS $$
      DECLARE
        ${this.waitsForLocks ? LIMIT_LOCK_WAITS : ''}
        _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, ${usesVectors});
        ${distributed && this.delegated ? holdShard : ''}
        ${this.dated ? START_DECLARATION : ''}
        ${declare}
      BEGIN
        ${usesVectors ? RETURN_IF_UNPINNED : ''}
        ${(this.delegated && SCOPE_LOCKS[access]) || ''}
        ${body}
      END $$
      ${clauses.map(([setting, value]) => `SET ${setting} = ${value}`).join('\n')};`;
    return routine + wrapper(name, signature, this.names, searchPath);
  }
}

/**
 * The scope is passed in the collation of its columns, which a routine's other text then has too.
 * Citus holds each statement of a delegated call to that scope, and takes another collation for another value.
 */
function placeholder(declaration: string, index: number): string {
  return `$${index + 1}${declaration === '_scope text' ? '::pg_catalog.text COLLATE pg_catalog."C"' : ''}`;
}

function namesIn(declarations: string[]): string {
  return declarations.map((declaration) => declaration.split(' ')[0]).join(', ');
}
