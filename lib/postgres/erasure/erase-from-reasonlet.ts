import type { Graph } from '../../model/graph.js';
import { sql } from '../connection/routine.js';
import { later } from '../shared/times.js';

export const ERASED_GRAPH: Graph = { nodes: [{ id: 'erased', type: 'erased' }], edges: [] };

/** Leaves no trace of the subject, and none of their exact times, on a Reasonlet that stays. */
const scrubReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.scrub_reasonlet(
    _metrics mnemosyne.metrics, _subject_id text
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    scrubbed timestamptz := clock_timestamp();
    oldest record;
  BEGIN
    UPDATE mnemosyne.metrics
    SET used_until = greatest(used_until, least(
      ${later(`date_trunc('day', last_executed_at, 'UTC')`, '24 hours')}, scrubbed))
    WHERE (scope, reasonlet_id, last_run_subject)
        = (_metrics.scope, _metrics.reasonlet_id, _subject_id);
    PERFORM mnemosyne.rewind_times(
      _metrics.scope, _metrics.reasonlet_id,
      _metrics.last_run_subject = _subject_id, _metrics.last_success_subject = _subject_id);

    -- The intent now comes from the oldest cue, so an erase of its subject must find this row.
    SELECT subject_id, intent INTO oldest FROM mnemosyne.cues
    WHERE (scope, reasonlet_id) = (_metrics.scope, _metrics.reasonlet_id) ORDER BY id LIMIT 1;
    UPDATE mnemosyne.reasonlets
    SET source = NULL, created_at = date_trunc('day', created_at, 'UTC'),
        subject_id = CASE WHEN NOT authored THEN oldest.subject_id END,
        intent = CASE WHEN authored THEN intent ELSE oldest.intent END
    WHERE (scope, id) = (_metrics.scope, _metrics.reasonlet_id)
      AND subject_id IS NOT DISTINCT FROM _subject_id;
  END $$;`;

/**
 * Takes the subject out of a Reasonlet, once their executions and cues are gone. Gives 1 if its
 * graph went with them, and otherwise 0.
 */
const eraseFromReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.erase_from_reasonlet(_scope text, _id uuid, _subject_id text)
  RETURNS integer LANGUAGE plpgsql AS $$
  DECLARE
    r mnemosyne.reasonlets;
    m mnemosyne.metrics;
    is_theirs boolean;
  BEGIN
    SELECT * INTO r FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id) FOR UPDATE;
    SELECT * INTO m FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _id);

    -- An impersonal graph is theirs if nobody else has a part in it.
    is_theirs := CASE WHEN NOT r.impersonal THEN r.subject_id = _subject_id
      ELSE NOT r.authored AND r.status <> 'retired'
        AND (m.runs = 0 OR (NOT m.run_by_several AND m.last_run_subject = _subject_id))
        AND NOT EXISTS (SELECT FROM mnemosyne.executions WHERE (reasonlet_id, scope) = (_id, _scope))
        AND NOT EXISTS (SELECT FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, _id))
      END;

    IF is_theirs IS NOT TRUE THEN
      PERFORM mnemosyne.scrub_reasonlet(m, _subject_id);
      RETURN 0;
    ELSIF r.status = 'retired' THEN
      -- The graph's hash stays, so that the next capture of it finds this tombstone.
      UPDATE mnemosyne.reasonlets
      SET graph = '${JSON.stringify(ERASED_GRAPH)}', name = 'Erased', tools = '{}',
          recent_steps = NULL, run_id = NULL, tags = NULL, impersonal = true
      WHERE (scope, id) = (_scope, _id);
      PERFORM mnemosyne.scrub_reasonlet(m, _subject_id);
    ELSE
      PERFORM mnemosyne.pass_to_successor(r, true);
      UPDATE mnemosyne.executions SET reasonlet_id = NULL, run_number = NULL
      WHERE (reasonlet_id, scope) = (_id, _scope);
      UPDATE mnemosyne.reasonlets SET parent_id = NULL WHERE (parent_id, scope) = (_id, _scope);
      DELETE FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id);
    END IF;
    RETURN 1;
  END $$;`;

export const routines = [scrubReasonlet, eraseFromReasonlet];
