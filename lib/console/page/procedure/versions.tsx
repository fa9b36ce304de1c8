import { useLayoutEffect, useRef } from 'preact/hooks';
import { linkTo } from '../route.js';
import { useShell } from '../shell.js';
import { Status, Time, TrackRecord } from '../widgets.js';
import type { Lineage } from './lineage.js';

export function Versions({ lineage: { procedure, versions } }: { lineage: Lineage }) {
  const { view } = useShell().route;
  const numbers = new Map(versions.map(({ id, version }) => [id, version]));

  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const row = frame.current?.querySelector<HTMLElement>('.current');
    if (row) frame.current!.scrollTop = row.offsetTop - frame.current!.clientHeight / 2;
  }, [numbers.size]);

  return (
    <section aria-labelledby="versions-title">
      <h3 id="versions-title">
        Versions <span class="muted">{numbers.size}</span>
      </h3>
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
            {versions.toReversed().map((item) => (
              <tr key={item.id} class={item === procedure ? 'current' : undefined}>
                <th scope="row">
                  <a href={linkTo(view, item.id)} aria-current={item === procedure}>
                    {item.version}
                  </a>
                </th>
                <td>
                  <Status {...item} />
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
    </section>
  );
}
