import { sql } from '../connection/routine.js';

// What each cutoff makes due. A prune and its dry run share these.

const finished = (row: string) => sql`${row}.status <> 'active' AND ${row}.ended_at IS NOT NULL`;

/** Whether `e` has no parent or a finished one, which `lock` may also take. */
export function parentHasFinished(lock = ''): string {
  return sql`(e.parent_execution_id IS NULL OR (
    SELECT ${finished('parent')} FROM mnemosyne.executions parent
    WHERE (parent.scope, parent.id) = (e.scope, e.parent_execution_id) ${lock}))`;
}

export const endedBefore = (cutoff: string) => sql`${finished('e')} AND e.ended_at < ${cutoff}`;

export const dueLeftovers = (cutoff: string) => sql`e.has_leftovers AND ${endedBefore(cutoff)}`;

export const dueExecution = (cutoff: string) =>
  sql`${endedBefore(cutoff)} AND ${parentHasFinished()}`;

export const dueCue = (cutoff: string) =>
  sql`c.definition_key IS NULL AND c.created_at < ${cutoff}`;

/** Whether `r` is unused in itself. It is due once no version is left below it. */
export const unusedReasonlet = (cutoff: string, executionsCutoff = cutoff) => sql`
  r.status = 'active' AND NOT r.authored AND r.created_at < ${cutoff} AND (
    SELECT CASE WHEN greatest(m.last_executed_at, m.used_until) >= ${cutoff} THEN false
      ELSE NOT EXISTS (
        SELECT FROM mnemosyne.executions e
        WHERE (e.reasonlet_id, e.scope) = (r.id, r.scope)
          AND (${dueExecution(executionsCutoff)}) IS NOT TRUE)
      END
    FROM mnemosyne.metrics m WHERE (m.scope, m.reasonlet_id) = (r.scope, r.id))`;
