import { useState } from 'preact/hooks';
import type { Listed } from '../protocol.js';
import { call } from './api.js';
import type { Wire } from './api.js';
import { Dialog } from './dialog.js';
import { useShell, useTask } from './hooks.js';
import { Problem } from './widgets.js';

const DONE = { approve: 'Approved', reject: 'Rejected', retire: 'Retired' };

/** Approve, reject and retire. The last two are for good, so they ask first. */
export function Decisions(props: { procedure: Wire<Listed>; onDecided?: () => void }) {
  const { id, name, version, status } = props.procedure;
  const { may, changed } = useShell();
  const [confirming, setConfirming] = useState(false);
  const { run, busy, error } = useTask();

  const waiting = status === 'pending_review';
  if (status === 'retired' || !may(waiting ? 'review' : 'retire')) return null;
  const removal = waiting ? 'Reject' : 'Retire';

  async function decide(decision: keyof typeof DONE) {
    await call(decision, { reasonletId: id });
    changed(`${DONE[decision]}: ${name}`);
    props.onDecided?.();
  }

  function approve(click: MouseEvent) {
    // The second half of a double click may land on the next procedure in the queue.
    if (click.detail < 2) run(() => decide('approve'));
  }

  return (
    <>
      <div class="buttons">
        {waiting && (
          <button class="primary" aria-disabled={busy} onClick={approve}>
            Approve
          </button>
        )}
        <button class="danger" onClick={() => setConfirming(true)}>
          {removal}…
        </button>
      </div>
      <Problem error={error} />
      {confirming && (
        <Dialog
          title={`${removal} version ${version}?`}
          action={removal}
          danger
          submit={() => decide(waiting ? 'reject' : 'retire')}
          onClose={() => setConfirming(false)}
        >
          <p class="name">
            <bdi>{name}</bdi>
          </p>
          <p>
            Agents will not be offered this version, even if one of them finds the same steps again.
            This cannot be undone.
          </p>
        </Dialog>
      )}
    </>
  );
}
