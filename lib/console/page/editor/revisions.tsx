import { useState } from 'preact/hooks';
import type { Revision } from '../../../store/editing.types.js';
import type { Wire } from '../api.js';
import { Dialog } from '../dialog.js';
import { useQuery } from '../loading.js';
import { linkTo } from '../route.js';
import { Time } from '../widgets.js';
import { ModelText } from './model-text.js';

const WITHHELD =
  'The app now defines this procedure differently, but the edit that was made here stays in force.';

/** Tells a procedure's page of a text of the app's that waits. */
export function Withheld({ reasonletId }: { reasonletId: string }) {
  const { value } = useQuery('definition', { reasonletId });
  if (!value?.revisions[0]?.withheld) return null;
  return (
    <p class="caution">
      {WITHHELD} <a href={linkTo('edit', reasonletId)}>See the app’s text</a>
    </p>
  );
}

interface Props {
  revisions: Wire<Revision>[];
  onChoose: (revision: Wire<Revision>) => void;
}

export function Revisions({ revisions, onChoose }: Props) {
  const [opened, setOpened] = useState<Wire<Revision>>();
  if (revisions.length === 0) return null;

  function choose(revision: Wire<Revision>) {
    onChoose(revision);
    return Promise.resolve('Put in the form. It is not saved yet.');
  }

  return (
    <section aria-labelledby="history-title">
      <h3 id="history-title">History</h3>
      {revisions[0]!.withheld && <p class="caution">{WITHHELD} The app’s text comes first here.</p>}
      <ul class="frame rows">
        {revisions.map((revision, index) => (
          <li>
            <div id={`revision-${index}`}>
              <bdi class="name">{revision.name}</bdi>
              <p class="facts">
                {revision.edited && <span>Edited here</span>}
                <span>
                  {revision.withheld ? 'Offered by the app' : 'Replaced'}{' '}
                  <Time value={revision.setAsideAt} />
                </span>
              </p>
            </div>
            <button aria-describedby={`revision-${index}`} onClick={() => setOpened(revision)}>
              View…
            </button>
          </li>
        ))}
      </ul>
      {opened && (
        <Dialog
          title="Another text of this procedure"
          action="Put in the form"
          submit={() => choose(opened)}
          onClose={() => setOpened(undefined)}
        >
          <ModelText text={opened} />
          <p class="quoted" dir="auto">
            {['Requests:', ...opened.questions].join('\n')}
          </p>
          <p class="muted">
            It replaces all that is in the form, and goes into force when you save.
          </p>
        </Dialog>
      )}
    </section>
  );
}
