/**
 * The version of the database functions, which every call sends. A release that changes a function
 * or adds a migration must raise it; test/migrations/function-versions.test.ts checks that. Release
 * 0.1.0 sends its schema number, 6, in the same place.
 */
export const ROUTINES_VERSION = 8;

/**
 * The oldest version whose calls these functions still serve. Raise it to `ROUTINES_VERSION` when a
 * routine's parameters, result or meaning change.
 */
export const OLDEST_CALLER_VERSION = 8;
