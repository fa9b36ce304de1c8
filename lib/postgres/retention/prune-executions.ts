import { sql } from '../connection/routine.js';
import { IN_SCOPE, PASSED_SCOPE } from '../shared/in-scope.js';
import { LOCKED, lockedAll, LOWEST_UUID, pruning } from './batches.js';
import type { Scan } from './batches.js';
import { dueLeftovers, endedBefore, parentHasFinished } from './due.js';

const BY_END: Scan = {
  table: 'executions',
  row: 'e',
  key: [
    ['ended_at', 'timestamptz', '-infinity'],
    ['id', 'uuid', LOWEST_UUID],
  ],
};

const rowsOf = (table: string, e: string) =>
  sql`mnemosyne.${table} WHERE (scope, execution_id) = (_scope, ${e}.id)`;

const lockedLeftovers = (e: string) =>
  sql`${lockedAll(rowsOf('positions', e))} AND ${lockedAll(rowsOf('inputs', e))}`;

const pruneLeftovers = pruning({
  ...BY_END,
  name: 'leftovers',
  due: sql`${dueLeftovers('e', '_cutoff')} AND ${lockedLeftovers('e')}`,
  outputs: 'OUT positions bigint, OUT inputs bigint',
  body: sql`
    DELETE FROM mnemosyne.positions WHERE ${IN_SCOPE} AND ctid = ANY (ARRAY(
      SELECT unnest(ARRAY(SELECT ctid FROM ${rowsOf('positions', 'e')}))
      FROM mnemosyne.executions e WHERE ${LOCKED}));
    GET DIAGNOSTICS positions = ROW_COUNT;

    DELETE FROM mnemosyne.inputs WHERE ${IN_SCOPE} AND ctid = ANY (ARRAY(
      SELECT unnest(ARRAY(SELECT ctid FROM ${rowsOf('inputs', 'e')}))
      FROM mnemosyne.executions e WHERE ${LOCKED}));
    GET DIAGNOSTICS inputs = ROW_COUNT;

    UPDATE mnemosyne.executions SET has_leftovers = false, question = NULL WHERE ${LOCKED};`,
});

/** Deletes locked rows, and keeps what start and reopen must still know of them. */
const deleteExecutions = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.delete_executions(_scope text, _ids uuid[]) RETURNS void
  LANGUAGE plpgsql STRICT AS $$
  DECLARE
    keys text[];
    parents uuid[];
  BEGIN
    PERFORM mnemosyne.detach_children(_scope, VARIADIC _ids);
    WITH gone AS (
      DELETE FROM mnemosyne.executions WHERE scope = _scope AND id = ANY (_ids)
      RETURNING parent_execution_id, resumable, key_digest
    )
    SELECT array_agg(key_digest) FILTER (WHERE resumable AND key_digest IS NOT NULL),
           array_agg(parent_execution_id) FILTER (WHERE parent_execution_id IS NOT NULL)
    INTO keys, parents FROM gone;

    IF keys IS NOT NULL THEN
      INSERT INTO mnemosyne.spent_keys (scope, key_digest) SELECT _scope, unnest(keys)
      ON CONFLICT DO NOTHING;
    END IF;
    IF parents IS NOT NULL THEN
      UPDATE mnemosyne.executions SET children_pruned = true
      WHERE scope = _scope AND id = ANY (parents) AND NOT children_pruned;
    END IF;
  END $$;`;

/** Updating a row twice in one transaction checks its foreign keys again, and locks their targets. */
const lockedTarget = (row: string, column: string, table: string) => sql`
  (${row}.${column} IS NULL OR (
    SELECT true FROM mnemosyne.${table} WHERE (scope, id) = (_scope, ${row}.${column})
    FOR KEY SHARE SKIP LOCKED))`;

/** Locks all that deleting `e` reaches: its parent, children and leftovers. False if any is held. */
export const lockedRelatives = (e: string) => sql`
  ${parentHasFinished(
    e,
    (parent) => sql`
      AND ${lockedTarget(parent, 'reasonlet_id', 'reasonlets')}
      AND ${lockedTarget(parent, 'parent_execution_id', 'executions')}
      FOR NO KEY UPDATE SKIP LOCKED`,
  )}
  AND ${lockedAll(rowsOf('run_facts', e))}
  AND (NOT ${e}.has_leftovers OR (${lockedLeftovers(e)}))
  AND ${lockedAll(
    sql`mnemosyne.executions child WHERE (parent_execution_id, scope) = (${e}.id, _scope)`,
    lockedTarget('child', 'reasonlet_id', 'reasonlets'),
  )}`;

const pruneExecutions = pruning({
  ...BY_END,
  due: sql`${endedBefore('e', '_cutoff')} AND ${lockedRelatives('e')}`,
  body: sql`
    PERFORM mnemosyne.delete_executions(${PASSED_SCOPE}, (
      SELECT array_agg(id) FROM mnemosyne.executions WHERE ${LOCKED}));`,
});

export const routines = [pruneLeftovers, deleteExecutions, pruneExecutions];
