import { sql } from '../connection/routine.js';
import { dueLeftovers, endedBefore, parentHasFinished } from './due.js';
import { IS_LOCKED, KIND_PARAMETERS, lockedAll, lockNext, LOWEST_UUID } from './walk.js';
import type { Key } from './walk.js';

const BY_END: Key = [
  ['ended_at', 'timestamptz', '-infinity'],
  ['id', 'uuid', LOWEST_UUID],
];

function deleteLeftovers(table: string): string {
  return sql`
    DELETE FROM mnemosyne.${table} WHERE (_scope IS NULL OR scope = _scope) AND ctid = ANY (ARRAY(
      SELECT unnest(ARRAY(
        SELECT ctid FROM mnemosyne.${table} WHERE (scope, execution_id) = (e.scope, e.id)))
      FROM mnemosyne.executions e WHERE ${IS_LOCKED}));
    GET DIAGNOSTICS ${table} = ROW_COUNT;`;
}

const LEFTOVERS_LET_GO = ['positions', 'inputs']
  .map((table) => lockedAll(sql`mnemosyne.${table} WHERE (scope, execution_id) = (e.scope, e.id)`))
  .join(' AND ');

const pruneLeftovers = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.prune_leftovers(
    ${KIND_PARAMETERS}, OUT positions bigint, OUT inputs bigint
  ) LANGUAGE plpgsql AS $$
  DECLARE
    locked tid[];
  BEGIN
    ${lockNext('executions', 'e', BY_END, sql`${dueLeftovers('_cutoff')} AND ${LEFTOVERS_LET_GO}`)}
    ${deleteLeftovers('positions')}
    ${deleteLeftovers('inputs')}
    UPDATE mnemosyne.executions SET has_leftovers = false, question = NULL WHERE ${IS_LOCKED};
  END $$;`;

/** Deletes locked rows, and keeps what `start` and `reopen` must still know of them. */
const deleteExecutions = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.delete_executions(_scope text, locked tid[])
  RETURNS bigint LANGUAGE plpgsql AS $$
  DECLARE
    scopes text[];
    parents uuid[];
  BEGIN
    WITH gone AS (
      DELETE FROM mnemosyne.executions WHERE ${IS_LOCKED}
      RETURNING scope, parent_execution_id, resumable, key_digest
    ), spent AS (
      INSERT INTO mnemosyne.spent_keys (scope, key_digest)
      SELECT scope, key_digest FROM gone WHERE resumable AND key_digest IS NOT NULL
      ON CONFLICT DO NOTHING
    )
    SELECT array_agg(scope), array_agg(parent_execution_id) INTO scopes, parents
    FROM gone WHERE parent_execution_id IS NOT NULL;

    FOR i IN 1 .. coalesce(cardinality(parents), 0) LOOP
      UPDATE mnemosyne.executions SET children_pruned = true
      WHERE (scope, id) = (scopes[i], parents[i]) AND NOT children_pruned;
    END LOOP;
    RETURN cardinality(locked);
  END $$;`;

/** Updating a row twice in one transaction checks its foreign keys again, and locks their targets. */
const linkLetsGo = (row: string, column: string, table: string) => sql`
  (${row}.${column} IS NULL OR (
    SELECT true FROM mnemosyne.${table} WHERE (scope, id) = (${row}.scope, ${row}.${column})
    FOR KEY SHARE SKIP LOCKED))`;

/** Deleting `e` reaches its parent, children and leftovers, so it is skipped if any is held. */
export const EXECUTION_LETS_GO = sql`
  ${parentHasFinished(sql`
    AND ${linkLetsGo('parent', 'reasonlet_id', 'reasonlets')}
    AND ${linkLetsGo('parent', 'parent_execution_id', 'executions')}
    FOR NO KEY UPDATE SKIP LOCKED`)}
  AND (NOT e.has_leftovers OR (${LEFTOVERS_LET_GO}))
  AND ${lockedAll(
    sql`mnemosyne.executions child WHERE (parent_execution_id, scope) = (e.id, e.scope)`,
    linkLetsGo('child', 'reasonlet_id', 'reasonlets'),
  )}`;

const pruneExecutions = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.prune_executions(${KIND_PARAMETERS})
  LANGUAGE plpgsql AS $$
  DECLARE
    locked tid[];
  BEGIN
    ${lockNext('executions', 'e', BY_END, sql`${endedBefore('_cutoff')} AND ${EXECUTION_LETS_GO}`)}
    PERFORM mnemosyne.delete_executions(_scope, locked);
  END $$;`;

export const routines = [pruneLeftovers, deleteExecutions, pruneExecutions];
