import { sql } from '../connection/routine.js';

// What each cutoff makes due. A prune and its dry run share these.

const isFinished = (e: string) => sql`${e}.status <> 'active' AND ${e}.ended_at IS NOT NULL`;

/** Whether the execution `e` has no parent or a finished one, which `lock` may also take. */
export function parentHasFinished(e: string, lock: (parent: string) => string = () => ''): string {
  return sql`(${e}.parent_execution_id IS NULL OR (
    SELECT ${isFinished('parent')} FROM mnemosyne.executions parent
    WHERE (parent.scope, parent.id) = (_scope, ${e}.parent_execution_id) ${lock('parent')}))`;
}

export const endedBefore = (e: string, cutoff: string) =>
  sql`${isFinished(e)} AND ${e}.ended_at < ${cutoff}`;

export const dueLeftovers = (e: string, cutoff: string) =>
  sql`${e}.has_leftovers AND ${endedBefore(e, cutoff)}`;

export const dueExecution = (e: string, cutoff: string) =>
  sql`${endedBefore(e, cutoff)} AND ${parentHasFinished(e)}`;

export const dueCue = (c: string, cutoff: string) =>
  sql`${c}.definition_key IS NULL AND ${c}.created_at < ${cutoff}`;

/**
 * Whether the Reasonlet `r` is unused, leaving aside its descendants, which must be pruned first.
 * Under a definition, the version in force stays and the departures from it can go.
 */
export const unusedReasonlet = (r: string, cutoff: string, executionsCutoff = cutoff) => sql`
  NOT ${r}.authored AND ${r}.created_at < ${cutoff}
  AND CASE WHEN ${r}.definition_key IS NULL THEN ${r}.status = 'active'
           ELSE ${r}.status IN ('pending_review', 'superseded') END
  AND (
    SELECT CASE WHEN greatest(m.last_executed_at, m.used_until) >= ${cutoff} THEN false
      ELSE NOT EXISTS (
        SELECT FROM mnemosyne.executions e
        WHERE (e.reasonlet_id, e.scope) = (${r}.id, _scope)
          AND (${dueExecution('e', executionsCutoff)}) IS NOT TRUE)
      END
    FROM mnemosyne.metrics m WHERE (m.scope, m.reasonlet_id) = (_scope, ${r}.id))`;
