import { decisionInput } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { raise, raiseStale, Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';
import { REASONLET_REF } from './read.js';

const approveReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.approve_reasonlet(_scope text, _id uuid) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    reasonlet mnemosyne.reasonlets := mnemosyne.lock_reasonlet(_scope, _id);
  BEGIN
    IF reasonlet.status = 'retired' THEN
      ${raise('InvalidState', 'a retired procedure cannot be approved')};
    ELSIF reasonlet.status = 'active' THEN
      RETURN;
    ELSIF reasonlet.definition_key IS NOT NULL THEN
      PERFORM mnemosyne.put_in_force(_scope, _id, reasonlet.definition_key);
      -- The name belongs to the key, as its questions do.
      UPDATE mnemosyne.reasonlets SET name = coalesce((
        SELECT r.name FROM mnemosyne.definitions d
        JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, d.reasonlet_id)
        WHERE (d.scope, d.key) = (_scope, reasonlet.definition_key)), name)
      WHERE (scope, id) = (_scope, _id);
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
      ${raise('InvalidState', 'the procedure is not waiting for review; retire it instead')};
    ELSIF EXISTS (
      SELECT FROM mnemosyne.executions
      WHERE (scope, reasonlet_id) = (_scope, _id) AND status = 'active'
    ) THEN
      ${raise('InvalidState', 'an unfinished run still needs this procedure')};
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

const decideRoutine = new Routine({
  name: 'decide',
  parameters: { ...REASONLET_REF, decision: 'text', expected: 'jsonb' },
  returns: result.nothing,
  access: 'write',
  declare: sql`reasonlet mnemosyne.reasonlets;`,
  body: sql`
    IF _expected IS NOT NULL THEN
      reasonlet := mnemosyne.lock_reasonlet(_scope, _reasonlet_id);
      IF reasonlet.status::text <> _expected ->> 'status' OR _expected ->> 'inForceId' IS DISTINCT FROM (
        SELECT id::text FROM mnemosyne.reasonlets
        WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope)
          AND definition_key IS NOT NULL AND status = 'active'
      ) THEN
        ${raiseStale('the procedure')};
      END IF;
    END IF;
    IF _decision = 'approve' THEN
      PERFORM mnemosyne.approve_reasonlet(_scope, _reasonlet_id);
    ELSE
      PERFORM mnemosyne.retire_reasonlet(_scope, _reasonlet_id, _decision = 'reject');
    END IF;
    RETURN NULL;`,
});

export const routines = [approveReasonlet, retireReasonlet, decideRoutine];

const deciding = (decision: 'approve' | 'reject' | 'retire') =>
  operation(decisionInput, calling(decideRoutine, { decision }));

export const approve = deciding('approve');
export const reject = deciding('reject');
export const retire = deciding('retire');
