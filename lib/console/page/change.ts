import { useState } from 'preact/hooks';
import { failedAs } from './failure.js';
import type { Failure } from './failure.js';
import { useShell } from './shell.js';

export interface Change {
  /** Gives the announcement of its success. */
  make: () => Promise<string>;
  /** Names the change, for a failure that is told away from its form. */
  title: string;
  onSuccess?: () => void;
  /** Gives false if the form is gone, or the failure does not belong in it. */
  showInForm?: (message: string, failure: Failure) => boolean;
}

/**
 * Makes one change at a time. Its outcome is always told, wherever the person has gone meanwhile,
 * and the page then loads again.
 */
export function useChange() {
  const { announce, warn, refresh } = useShell();
  const [busy, setBusy] = useState(false);

  function run({ make, title, onSuccess, showInForm }: Change) {
    if (busy) return;
    setBusy(true);
    void make()
      .then(
        (announcement) => {
          announce(announcement);
          onSuccess?.();
        },
        (failure: Failure) => {
          const message = failure.ofChange;
          if (!showInForm?.(message, failure)) warn(`${title}: ${message}`);
        },
      )
      .finally(() => {
        setBusy(false);
        refresh();
      });
  }
  return { run, busy };
}

/**
 * Handles the refusal of a change whose subject has changed. The person's own earlier try may have
 * done that, if its answer was lost, so `recover` decides. It throws if the refusal stands.
 */
export function ifStale(recover: (refusal: Failure) => Promise<unknown>) {
  return async (failure: Failure) => {
    if (!failedAs(failure, 'Stale')) throw failure;
    await recover(failure);
  };
}

/** Decides on a lesson or a rule, unless it has neither the status that was seen nor the wanted one. */
export function decideOnItem<Status>(
  decideIf: (expected: Status) => Promise<unknown>,
  seen: Status,
  wanted: Status,
) {
  return decideIf(seen).catch(ifStale(() => decideIf(wanted)));
}
