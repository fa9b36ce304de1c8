import { useState } from 'preact/hooks';
import { call, scope } from './api.js';
import type { Failure } from './failure.js';
import { linkTo, VIEWS } from './route.js';
import type { View } from './route.js';
import { useMay, useShell } from './shell.js';
import { WaitingCount } from './waiting.js';
import { Problem } from './widgets.js';

export function Header({ scopes }: { scopes: string[] }) {
  const { view } = useShell().route;
  const may = useMay();
  const tab = (target: View) => ({
    href: linkTo(target),
    'aria-current': target === view && ('page' as const),
  });
  return (
    <header class="top">
      <h1>Mnemosyne</h1>
      <nav aria-label="Views">
        <a {...tab('overview')}>{VIEWS.overview}</a>
        <a {...tab('procedures')}>{VIEWS.procedures}</a>
        <a {...tab('review')}>
          {VIEWS.review} <WaitingCount />
        </a>
        {may('readLessons') && <a {...tab('lessons')}>{VIEWS.lessons}</a>}
        <a {...tab('rules')}>{VIEWS.rules}</a>
        {may('recall') && <a {...tab('recall')}>{VIEWS.recall}</a>}
      </nav>
      <ScopePicker view={view === 'run' || view === 'edit' ? 'overview' : view} scopes={scopes} />
    </header>
  );
}

function ScopePicker({ view, scopes }: { view: View; scopes: string[] }) {
  const [typed, setTyped] = useState('');
  const [problem, setProblem] = useState('');

  function open(event: Event) {
    event.preventDefault();
    if (typed !== typed.trim() && !scopes.includes(typed)) {
      setTyped(typed.trim());
      setProblem('A space at either end would name another scope, so it was removed.');
      return;
    }
    // Asks first, so that a refusal is shown here and not as an error page.
    call('session', { scope: typed }).then(
      () => location.assign(`?scope=${encodeURIComponent(typed)}${linkTo(view, undefined, {})}`),
      (failure: Failure) => setProblem(failure.message),
    );
  }

  return (
    <>
      <button class="scope" popovertarget="scopes">
        <span class="muted">Scope</span> <bdi>{scope === scope.trim() ? scope : `“${scope}”`}</bdi>
      </button>
      <form id="scopes" popover="auto" aria-label="Change scope" onSubmit={open}>
        <label>
          Open another scope
          <input
            list="known-scopes"
            required
            autofocus
            autocomplete="off"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <datalist id="known-scopes">
          {scopes.map((name) => (
            <option value={name} />
          ))}
        </datalist>
        <button class="primary">Open</button>
        <Problem message={problem} />
      </form>
    </>
  );
}
