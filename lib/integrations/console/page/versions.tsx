import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Listed } from '../protocol.js';
import type { Wire } from './api.js';
import type { Loaded, Pages } from './hooks.js';
import { linkTo } from './route.js';
import type { View } from './route.js';
import { Await, Status, Time, TrackRecord } from './widgets.js';

export function Versions(props: { lineage: Loaded<Pages<Wire<Listed>>>; id: string; view: View }) {
  const { lineage, id, view } = props;
  const numbers = new Map(lineage.value?.items.map((item) => [item.id, item.version]));

  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const row = frame.current?.querySelector<HTMLElement>('.current');
    if (row) frame.current!.scrollTop = row.offsetTop - frame.current!.clientHeight / 2;
  }, [numbers.size]);

  return (
    <section aria-labelledby="versions-title">
      <h3 id="versions-title">
        Versions <span class="muted">{numbers.size || ''}</span>
      </h3>
      <Await loaded={lineage}>
        {({ items }) => (
          <div class="frame versions" ref={frame}>
            <table>
              <thead>
                <tr>
                  <th>Version</th>
                  <th>Status</th>
                  <th>Worked</th>
                  <th class="minor">Adapted from</th>
                  <th class="minor">Steps</th>
                  <th class="minor">Created</th>
                </tr>
              </thead>
              <tbody>
                {items.toReversed().map((item) => (
                  <tr key={item.id} class={item.id === id ? 'current' : undefined}>
                    <th scope="row">
                      <a href={linkTo(view, item.id)} aria-current={item.id === id}>
                        {item.version}
                      </a>
                    </th>
                    <td>
                      <Status status={item.status} />
                    </td>
                    <td>
                      <TrackRecord {...item.metrics} />
                    </td>
                    <td class="minor">{numbers.get(item.parentId ?? '') ?? '–'}</td>
                    <td class="minor">{item.steps}</td>
                    <td class="minor">
                      <Time value={item.createdAt} />
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
      </Await>
    </section>
  );
}
