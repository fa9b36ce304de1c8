import { staleError } from '../../model/result.js';
import { decisionInput } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { REASONLET_REF } from './read.js';

const approveReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.approve_reasonlet(_scope text, _id uuid) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    reasonlet mnemosyne.reasonlets := mnemosyne.lock_reasonlet(_scope, _id);
  BEGIN
    IF reasonlet.status = 'retired' THEN
      ${raise('InvalidState', 'a retired Reasonlet cannot be approved')};
    ELSIF reasonlet.status = 'active' THEN
      RETURN;
    ELSIF reasonlet.definition_key IS NOT NULL THEN
      PERFORM mnemosyne.put_in_force(_scope, _id, reasonlet.definition_key);
    ELSE
      UPDATE mnemosyne.reasonlets SET status = 'active' WHERE (scope, id) = (_scope, _id);
      PERFORM mnemosyne.collect_cues(_scope, reasonlet.lineage_id, _id);
    END IF;
  END $$;`;

const retireReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.retire_reasonlet(_scope text, _id uuid, _rejecting boolean)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    reasonlet mnemosyne.reasonlets := mnemosyne.lock_reasonlet(_scope, _id);
  BEGIN
    IF reasonlet.status = 'retired' THEN
      RETURN;
    ELSIF reasonlet.status <> 'pending_review' AND _rejecting THEN
      ${raise('InvalidState', 'the Reasonlet is not waiting for review; retire it instead')};
    ELSIF EXISTS (
      SELECT FROM mnemosyne.executions
      WHERE (scope, reasonlet_id) = (_scope, _id) AND status = 'active'
    ) THEN
      ${raise('InvalidState', 'an unfinished execution still needs this Reasonlet')};
    END IF;

    PERFORM mnemosyne.pass_to_successor(reasonlet, false), mnemosyne.lock_metrics(_scope, _id);
    UPDATE mnemosyne.reasonlets SET status = 'retired' WHERE (scope, id) = (_scope, _id);

    -- Cues with no successor yet are kept for the version that a person may put in its place.
    DELETE FROM mnemosyne.cues
    WHERE (scope, reasonlet_id) = (_scope, _id) AND (
      provisional OR reasonlet.status = 'pending_review'
      OR (reasonlet.definition_key IS NULL AND NOT EXISTS (
        SELECT FROM mnemosyne.reasonlets
        WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope) AND status::text = 'pending_review')));
    PERFORM mnemosyne.sync_cue_visibility(_scope, _id);
  END $$;`;

/** Locks a Reasonlet, and tells whether it and its definition still stand as a person saw them. */
const standsAsSeen = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.stands_as_seen(
    _scope text, _id uuid, _status text, _in_force_id uuid
  ) RETURNS boolean LANGUAGE plpgsql AS $$
  DECLARE
    reasonlet mnemosyne.reasonlets := mnemosyne.lock_reasonlet(_scope, _id);
  BEGIN
    RETURN reasonlet.status::text = _status AND _in_force_id IS NOT DISTINCT FROM (
      SELECT id FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope)
        AND definition_key IS NOT NULL AND status = 'active');
  END $$;`;

/** False if the Reasonlet is not as the caller expected. */
const decideRoutine = new Routine({
  name: 'decide',
  parameters: { ...REASONLET_REF, decision: 'text', status: 'text', inForceId: 'uuid' },
  returns: result.boolean,
  access: 'write',
  body: sql`
    IF _status IS NOT NULL THEN
      IF NOT mnemosyne.stands_as_seen(_scope, _reasonlet_id, _status, _in_force_id) THEN
        RETURN to_json(false);
      END IF;
    END IF;

    IF _decision = 'approve' THEN
      PERFORM mnemosyne.approve_reasonlet(_scope, _reasonlet_id);
    ELSE
      PERFORM mnemosyne.retire_reasonlet(_scope, _reasonlet_id, _decision = 'reject');
    END IF;
    RETURN to_json(true);`,
});

export const routines = [approveReasonlet, retireReasonlet, standsAsSeen, decideRoutine];

function deciding(decision: 'approve' | 'reject' | 'retire') {
  return operation(decisionInput, async ({ database }, { expected, ...ref }, options) => {
    const done = await database.call(decideRoutine, { ...ref, ...expected, decision }, options);
    if (!done) throw staleError('the Reasonlet');
  });
}

export const approve = deciding('approve');
export const reject = deciding('reject');
export const retire = deciding('retire');
