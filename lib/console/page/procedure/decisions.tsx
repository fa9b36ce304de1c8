import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { call } from '../api.js';
import { ifStale, useChange } from '../change.js';
import { Dialog } from '../dialog.js';
import { linkTo } from '../route.js';
import { useMay, useShell } from '../shell.js';
import { Name } from '../widgets.js';
import { inForce, isInherited } from './lineage.js';
import type { Lineage } from './lineage.js';
import { AdoptDialog, RenameDialog } from './naming.js';

const DONE = { approve: 'Approved', reject: 'Rejected', retire: 'Retired' };

/** The store refuses the decision if the lineage is no longer as it was shown. */
async function decide(decision: keyof typeof DONE, seen: Lineage) {
  const { id, name, status } = seen.procedure;
  const expected = { status, inForceId: inForce(seen)?.id };
  await call(decision, { reasonletId: id, expected }).catch(
    ifStale(async (refusal) => {
      const latest = await call('get', { reasonletId: id });
      if (latest.status !== (decision === 'approve' ? 'active' : 'retired')) throw refusal;
    }),
  );
  return `${DONE[decision]}: ${name}`;
}

/** What a person may do with this version. */
export function Decisions({ lineage }: { lineage: Lineage }) {
  const { procedure } = lineage;
  const { status, definitionKey } = procedure;
  const may = useMay();
  // Held as an element, so that a dialog stays about what was on show when it opened.
  const [dialog, setDialog] = useState<ComponentChildren>();
  const onClose = () => setDialog(undefined);

  const waiting = status === 'pending_review';
  const reviewing = useShell().route.view === 'review';
  // The queue puts no other button where Approve was, for a second tap to land on.
  const isOwn = !isInherited(lineage);
  const managing = isOwn && !reviewing && status !== 'retired';
  const learned = managing && status === 'active' && !definitionKey;
  const isEditable =
    isOwn && !reviewing && definitionKey && procedure === (inForce(lineage) ?? procedure);

  return (
    <>
      <div class="buttons">
        {((waiting && isOwn) || (managing && status === 'superseded')) && may('review') && (
          <Approve lineage={lineage} />
        )}
        {isEditable && may('edit') && (
          <button onClick={() => location.assign(linkTo('edit', procedure.id))}>Edit</button>
        )}
        {learned && may('rename') && (
          <button onClick={() => setDialog(<RenameDialog {...{ procedure, onClose }} />)}>
            Rename…
          </button>
        )}
        {learned && may('define') && (
          <button onClick={() => setDialog(<AdoptDialog {...{ procedure, onClose }} />)}>
            Adopt…
          </button>
        )}
        {(waiting ? may('review') : managing && may('retire')) && (
          <button
            class="danger"
            onClick={() => setDialog(<RemovalDialog {...{ lineage, onClose }} />)}
          >
            {waiting ? 'Reject' : 'Retire'}…
          </button>
        )}
      </div>
      {dialog}
    </>
  );
}

function Approve({ lineage }: { lineage: Lineage }) {
  const { name, version, status, definitionKey } = lineage.procedure;
  const { run, busy } = useChange();
  // Stays off until the lineage has loaded again, and shows the approval.
  const [approved, setApproved] = useState<Lineage>();
  const shown = useRef(lineage);
  shown.current = lineage;
  const off = busy || approved === lineage;

  function approve() {
    if (off) return;
    run({
      title: `Approving ${name} ${version}`,
      make: () => decide('approve', lineage),
      onSuccess: () => setApproved(shown.current),
    });
  }

  const underDefinition =
    status === 'superseded' ? 'Put back in force' : 'Approve and put in force';
  return (
    <button class="primary" aria-disabled={off} onClick={approve}>
      {definitionKey ? underDefinition : 'Approve'}
    </button>
  );
}

/** Rejecting and retiring are for good, so they ask first. */
function RemovalDialog({ lineage, onClose }: { lineage: Lineage; onClose: () => void }) {
  const { procedure } = lineage;
  const waiting = procedure.status === 'pending_review';
  const action = waiting ? 'Reject' : 'Retire';
  return (
    <Dialog
      title={`${action} version ${procedure.version}`}
      action={action}
      danger
      submit={() => decide(waiting ? 'reject' : 'retire', lineage)}
      onClose={onClose}
    >
      <Name {...procedure} />
      <p>
        Agents will not be offered this version, even if one of them finds the same steps again.
        This cannot be undone.
      </p>
      {procedure === inForce(lineage) && (
        <p>
          If it was approved in the definition’s place, the definition is in force again. If it is
          the definition, nothing is offered until another version is defined or approved.
        </p>
      )}
    </Dialog>
  );
}
