import type { Overlay } from '../../protocol.js';
import { count } from '../format.js';
import { useQuery } from '../loading.js';
import { baseOf, inForce, isOffered } from '../procedure/lineage.js';
import type { Lineage, Version } from '../procedure/lineage.js';
import { setParams } from '../route.js';
import { useShell } from '../shell.js';
import { Await, STATUSES } from '../widgets.js';
import { Diagram } from './diagram.js';
import { Field, StepDetails } from './step-details.js';

/** A version's graph, with what differs from the version in force or any other. */
export function Steps({ lineage }: { lineage: Lineage }) {
  const { procedure, versions } = lineage;
  const { compare, steps: shownAs } = useShell().route.params;
  const others = versions.filter((other) => other !== procedure).reverse();
  const chosen = others.find(({ version }) => version === compare);
  const base = compare === 'nothing' ? undefined : (chosen ?? baseOf(lineage));
  const asText = shownAs === 'text';
  const graph = useQuery('graph', { reasonletId: procedure.id, baseId: base?.id }, { once: true });

  function standingOf(other: Version) {
    if (other === inForce(lineage)) return 'in force';
    if (other.status !== 'active') return STATUSES[other.status].toLowerCase();
    return isOffered(other) ? 'in use' : 'never worked';
  }

  return (
    <section aria-labelledby="steps-title">
      <header>
        <h3 id="steps-title">
          Steps <span class="muted">{procedure.steps}</span>
        </h3>
        {others.length > 0 && (
          <label class="choice">
            Compare with
            <select
              value={base?.version ?? 'nothing'}
              onChange={(event) => setParams({ compare: event.currentTarget.value })}
            >
              <option value="nothing">Nothing</option>
              {others.map((other) => (
                <option value={other.version}>
                  {other.version} ({standingOf(other)})
                </option>
              ))}
            </select>
          </label>
        )}
        <div class="switch" role="group" aria-label="Show the steps as">
          <button aria-pressed={!asText} onClick={() => setParams({ steps: '' })}>
            Diagram
          </button>
          <button aria-pressed={asText} onClick={() => setParams({ steps: 'text' })}>
            Text
          </button>
        </div>
      </header>
      <Await loaded={graph}>
        {(overlay) => (
          <>
            {base && <Changes overlay={overlay} from={base} to={procedure} />}
            {asText ? <Listing overlay={overlay} /> : <Diagram key={base?.id} overlay={overlay} />}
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

function Changes({ overlay, from, to }: { overlay: Overlay; from: Version; to: Version }) {
  const { steps, links, before } = overlay;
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
    <p class="facts changes">
      <span>
        From {from.version} to {to.version}:
      </span>
      {changes.length > 0 ? changes : 'only the ids of steps differ.'}
    </p>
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
