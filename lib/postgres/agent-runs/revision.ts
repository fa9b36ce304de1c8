import { canonicalJson } from '../../model/json.js';
import type { Revision, SavedTurn } from '../../store/run.store.js';
import { sql } from '../connection/routine.js';

/** The time of an open run's last change, as text, since a `Date` would lose its microseconds. */
export const revisionText = (run: string) => sql`extract(epoch FROM ${run}.saved_at)::text`;

/** A turn is written again if it changes, moves, or must be encoded for another subject. */
export function revisionOf(savedAt: string, turns: SavedTurn[], subjectId?: string): Revision {
  const forms = turns.map(({ id, runsUntil, ...content }, ordinal) => {
    const form = canonicalJson([content, ordinal, runsUntil !== undefined, subjectId]);
    return [id, form] as const;
  });
  return { savedAt, turns: new Map(forms) };
}

/** Locks an active run. False if it is gone, has finished, or has changed since `_revision`. */
const lockRevision = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_agent_run(_scope text, _id uuid, _revision text)
  RETURNS boolean LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM FROM mnemosyne.executions
    WHERE (scope, id) = (_scope, _id) AND status = 'active' FOR NO KEY UPDATE;
    RETURN FOUND AND (_revision IS NULL OR _revision = coalesce((
      SELECT ${revisionText('o')} FROM mnemosyne.open_runs o
      WHERE (scope, execution_id) = (_scope, _id)), ''));
  END $$;`;

export const routines = [lockRevision];
