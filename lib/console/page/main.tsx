import { render } from 'preact';
import { Browser } from './browser.js';
import { Editor } from './editor/editor.js';
import { Header } from './header.js';
import { ParentContext } from './inherited.js';
import { Lessons } from './lessons/lessons.js';
import { useQuery } from './loading.js';
import { Overview } from './overview/overview.js';
import { keepPlace } from './place.js';
import { Recall } from './recall/recall.js';
import { Rules } from './rules/rules.js';
import { RunPage } from './runs/run-page.js';
import { ActionsContext, Shell, useShell } from './shell.js';
import { Await } from './widgets.js';

function CurrentView() {
  const { view, id } = useShell().route;
  if (view === 'overview') return <Overview />;
  if (view === 'lessons') return <Lessons />;
  if (view === 'rules') return <Rules />;
  if (view === 'recall') return <Recall />;
  if (view === 'edit') return <Editor key={id} reasonletId={id} />;
  if (view === 'run') return <RunPage key={id} executionId={id ?? ''} />;
  return <Browser key={view} />;
}

function App() {
  const session = useQuery('session', {}, { once: true });
  return (
    <ActionsContext value={session.value?.actions ?? []}>
      {session.value && <Header scopes={session.value.scopes} />}
      <main tabIndex={-1}>
        <Await loaded={session}>
          {({ parent }) => (
            <ParentContext value={parent}>
              <CurrentView />
            </ParentContext>
          )}
        </Await>
      </main>
    </ActionsContext>
  );
}

keepPlace();
render(
  <Shell>
    <App />
  </Shell>,
  document.getElementById('app')!,
);
