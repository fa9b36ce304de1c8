import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useTask } from './hooks.js';
import { Problem } from './widgets.js';

interface Props {
  title: string;
  action: string;
  danger?: boolean;
  submit: (form: FormData) => Promise<void>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal form. It stays open, with what was typed, if `submit` fails. */
export function Dialog({ title, action, danger, submit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { run, busy, error } = useTask();
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          run(() => submit(new FormData(event.currentTarget)).then(close));
        }}
      >
        <h2 id="dialog-title">{title}</h2>
        {children}
        <Problem error={error} />
        <div class="buttons">
          <button type="button" onClick={close}>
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
