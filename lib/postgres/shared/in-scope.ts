import { sql } from '../connection/routine.js';

/**
 * Tells Citus the worker, in a statement that finds its rows by something better than their scope.
 * No index has this collation, so the planner cannot be misled into reading the whole scope.
 */
export const IN_SCOPE = sql`scope COLLATE "POSIX" = ANY (ARRAY[_scope])`;

/**
 * The scope as an argument, in a statement that also reads a table. Citus drops a parameter's collation
 * there, and would then take it for another scope than the call's.
 */
export const PASSED_SCOPE = sql`_scope COLLATE "C"`;

/** The rows at `ctids`, which the caller has locked, so that they stay there. */
export const atCtids = (ctids: string) => sql`${IN_SCOPE} AND ctid = ANY (${ctids})`;
