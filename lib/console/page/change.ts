import { useState } from 'preact/hooks';
import type { Failure } from './failure.js';
import { useShell } from './shell.js';

const UNANSWERED = 'The change may have been made all the same; trying again is safe.';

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
          const message = failure.unanswered ? `${failure.message} ${UNANSWERED}` : failure.message;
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
