import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Session } from '../protocol.js';
import { Browser } from './browser.js';
import { Header } from './header.js';
import { ShellContext, useQuery } from './hooks.js';
import { Recall } from './recall.js';
import { useRoute, VIEWS } from './route.js';
import { Await } from './widgets.js';

const ANNOUNCEMENT_MS = 5000;

function Shell({ scopes, actions }: Session) {
  const { view, id } = useRoute();
  const [{ revision, announcement }, setChange] = useState({ revision: 0, announcement: '' });
  const changed = (announcement = '') =>
    setChange(({ revision }) => ({ revision: revision + 1, announcement }));

  useEffect(() => void (document.title = `${VIEWS[view]} · Mnemosyne`), [view]);
  useEffect(() => {
    const timer = setTimeout(() => setChange({ revision, announcement: '' }), ANNOUNCEMENT_MS);
    return () => clearTimeout(timer);
  }, [revision]);

  return (
    <ShellContext value={{ may: (action) => actions.includes(action), revision, changed }}>
      <Header view={view} scopes={scopes} />
      <main>
        {view !== 'recall' && <Browser key={view} view={view} id={id} />}
        {/* Stays mounted, so that its question is still there after a look at a match. */}
        <Recall hidden={view !== 'recall'} />
      </main>
      <p class="announcement" role="status">
        {announcement}
      </p>
    </ShellContext>
  );
}

function App() {
  return <Await loaded={useQuery('session', {})}>{(session) => <Shell {...session} />}</Await>;
}

render(<App />, document.getElementById('app')!);
