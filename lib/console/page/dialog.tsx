import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { LIMITS } from '../../model/limits.js';
import { useChange } from './change.js';
import { Failure } from './failure.js';
import { Problem } from './widgets.js';

interface Props {
  title: string;
  action: string;
  danger?: boolean;
  /** Gives the announcement of its success. */
  submit: (form: FormData) => Promise<string>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal form. It stays open while `submit` works, and with what was typed if that fails. */
export function Dialog({ title, action, danger, submit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { run, busy } = useChange();
  const [problem, setProblem] = useState('');
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function showInForm(message: string, { reason }: Failure) {
    // The form was about a state that is gone.
    if (reason === 'Stale') close();
    setProblem(message);
    return dialog.current?.open === true;
  }

  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    setProblem('');
    run({ title, make: () => submit(form), onSuccess: close, showInForm });
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby="dialog-title"
      onCancel={(event) => busy && event.preventDefault()}
      onClose={onClose}
    >
      <form onSubmit={onSubmit}>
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

export function requireText(form: FormData, field: string): string {
  const text = (form.get(field) as string).trim();
  if (!text) throw new Failure(`Fill in the ${field}.`);
  return text;
}

export function TextField(props: {
  label: string;
  name: string;
  value?: string;
  optional?: boolean;
}) {
  const { label, name, value, optional } = props;
  return (
    <label>
      {label}
      <input
        name={name}
        required={!optional}
        autocomplete="off"
        dir="auto"
        maxLength={LIMITS.identifierCharacters}
        defaultValue={value}
      />
    </label>
  );
}
