import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useChange } from './change.js';
import type { Failure } from './failure.js';
import { Problem } from './widgets.js';

interface Props {
  title: string;
  action: string;
  danger?: boolean;
  /** Gives the announcement of its success. */
  submit: () => Promise<string>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal form. It stays open while `submit` works, and with what was typed if that fails. */
export function Dialog({ title, action, danger, submit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { run, busy } = useChange();
  const [problem, setProblem] = useState('');
  const [hasTyped, setHasTyped] = useState(false);
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function showInForm(message: string, { reason }: Failure) {
    // The form was about a state that is gone.
    if (reason === 'Stale' && !hasTyped) close();
    setProblem(message);
    return dialog.current?.open === true;
  }

  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    setProblem('');
    run({ title, make: submit, onSuccess: close, showInForm });
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby="dialog-title"
      // Escape also closes a list of suggestions, so it must not throw text away.
      onCancel={(event) => (busy || hasTyped) && event.preventDefault()}
      onClose={onClose}
    >
      <form onSubmit={onSubmit} onInput={() => setHasTyped(true)}>
        <h2 id="dialog-title">{title}</h2>
        {children}
        <Problem message={problem} />
        <div class="buttons">
          <button type="button" aria-disabled={busy} onClick={() => busy || close()}>
            Cancel
          </button>
          <button class={danger ? 'primary danger' : 'primary'} aria-disabled={busy}>
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
