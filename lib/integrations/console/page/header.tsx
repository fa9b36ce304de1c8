import { useState } from 'preact/hooks';
import { call, scope } from './api.js';
import { useQuery, useShell, useTask } from './hooks.js';
import { linkTo, VIEWS } from './route.js';
import type { View } from './route.js';
import { Problem } from './widgets.js';

export function Header({ view, scopes }: { view: View; scopes: string[] }) {
  const { may } = useShell();
  const tab = (target: View) => ({
    href: linkTo(target),
    'aria-current': target === view && ('page' as const),
  });
  return (
    <header class="top">
      <h1>Mnemosyne</h1>
      <nav aria-label="Views">
        <a {...tab('procedures')}>{VIEWS.procedures}</a>
        <a {...tab('review')}>
          {VIEWS.review} <Waiting view={view} />
        </a>
        {may('recall') && <a {...tab('recall')}>{VIEWS.recall}</a>}
      </nav>
      <ScopePicker view={view} scopes={scopes} />
    </header>
  );
}

function Waiting({ view }: { view: View }) {
  const { value: page } = useQuery('list', { status: 'pending_review', limit: 20 }, view);
  if (!page?.items.length) return null;
  return (
    <span class="badge pending_review">
      {page.items.length}
      {page.nextCursor && '+'}
      <span class="unseen"> waiting</span>
    </span>
  );
}

function ScopePicker({ view, scopes }: { view: View; scopes: string[] }) {
  const [typed, setTyped] = useState('');
  const { run, error } = useTask();

  function open(event: Event) {
    event.preventDefault();
    run(async () => {
      // Asks first, so that a refusal is shown here and not as an error page.
      await call('session', { scope: typed });
      location.assign(`?scope=${encodeURIComponent(typed)}${linkTo(view)}`);
    });
  }

  return (
    <>
      <button class="scope" popovertarget="scopes">
        <span class="muted">Scope</span> <bdi>{scope}</bdi>
      </button>
      <form id="scopes" popover="auto" aria-label="Change scope" onSubmit={open}>
        <label>
          Open another scope
          <input
            list="known-scopes"
            required
            autofocus
            autocomplete="off"
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <datalist id="known-scopes">
          {scopes.map((name) => (
            <option value={name} />
          ))}
        </datalist>
        <button class="primary">Open</button>
        <Problem error={error} />
      </form>
    </>
  );
}
