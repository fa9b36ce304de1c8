import { useState } from 'preact/hooks';
import type { Listed, Overlay } from '../../protocol.js';
import type { Wire } from '../api.js';
import { count } from '../format.js';
import { useQuery } from '../hooks.js';
import { Await } from '../widgets.js';
import { Diagram } from './diagram.js';
import { Field, StepDetails } from './step-details.js';

/** A version's graph, with what changed since its parent or any other version. */
export function Steps({
  procedure,
  versions,
}: {
  procedure: Wire<Listed>;
  versions: Wire<Listed>[];
}) {
  const [baseId, setBaseId] = useState(procedure.parentId ?? '');
  const [asText, setAsText] = useState(false);
  const graph = useQuery('graph', { reasonletId: procedure.id, baseId: baseId || undefined });
  const others = versions.filter(({ id }) => id !== procedure.id).reverse();

  return (
    <section aria-labelledby="steps-title">
      <header>
        <h3 id="steps-title">
          Steps <span class="muted">{procedure.steps}</span>
        </h3>
        {others.length > 0 && (
          <label class="choice">
            Compare with
            <select value={baseId} onChange={(event) => setBaseId(event.currentTarget.value)}>
              <option value="">Nothing</option>
              {others.map(({ id, version }) => (
                <option value={id}>
                  {version}
                  {id === procedure.parentId ? ' (parent)' : ''}
                </option>
              ))}
            </select>
          </label>
        )}
        <div class="switch" role="group" aria-label="Show the steps as">
          <button aria-pressed={!asText} onClick={() => setAsText(false)}>
            Diagram
          </button>
          <button aria-pressed={asText} onClick={() => setAsText(true)}>
            Text
          </button>
        </div>
      </header>
      <Await loaded={graph}>
        {(overlay) => (
          <>
            {baseId && <Changes {...overlay} />}
            {asText ? <Listing overlay={overlay} /> : <Diagram key={baseId} overlay={overlay} />}
            <dl class="stored">
              <Field
                label="Properties of the whole procedure"
                now={overlay.properties}
                before={(overlay.before ?? overlay).properties}
              />
            </dl>
          </>
        )}
      </Await>
    </section>
  );
}

function Changes({ steps, links, before }: Overlay) {
  const tally = (items: { change?: string }[], noun: string) =>
    ['added', 'changed', 'removed'].flatMap((change) => {
      const { length } = items.filter((item) => item.change === change);
      return length > 0
        ? [<span class={`badge ${change}`}>{`${count(length, noun)} ${change}`}</span>]
        : [];
    });
  const changes = [...tally(steps, 'step'), ...tally(links, 'link')];
  if (before) changes.push(<span class="badge changed">Properties changed</span>);
  return (
    <p class="facts changes">{changes.length > 0 ? changes : 'Only the ids of steps differ.'}</p>
  );
}

function Listing({ overlay }: { overlay: Overlay }) {
  return (
    <ol class="frame listing" tabIndex={0} aria-label="Steps">
      {overlay.steps.map((_, index) => (
        <li>
          <StepDetails overlay={overlay} index={index} />
        </li>
      ))}
    </ol>
  );
}
