import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ReasonletStatus } from '../../../model/reasonlet.js';
import type { Listed } from '../protocol.js';
import type { Wire } from './api.js';
import { count } from './format.js';
import { usePages } from './hooks.js';
import { Procedure } from './procedure.js';
import { linkTo } from './route.js';
import type { View } from './route.js';
import { Await, Empty, More, Status, STATUSES, TrackRecord } from './widgets.js';

/** A list of procedures beside the chosen one. The review queue is such a list. */
export function Browser({ view, id }: { view: View; id?: string }) {
  const reviewing = view === 'review';
  const [filter, setFilter] = useState<ReasonletStatus | ''>('');
  const list = usePages('list', { status: reviewing ? 'pending_review' : filter || undefined });
  const items = list.value?.items ?? [];

  // Closing a procedure hands the focus back to where it was opened.

  const opened = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (!id && opened.current) document.getElementById(opened.current)?.focus();
    opened.current = id;
  }, [id]);

  function moveOn() {
    opened.current = 'list-title';
    const place = items.findIndex((item) => item.id === id);
    location.replace(linkTo(view, (items[place + 1] ?? items[place - 1])?.id));
  }

  return (
    <div class={id ? 'browser open' : 'browser'}>
      <section class="list" aria-labelledby="list-title">
        <header>
          <h2 id="list-title" tabIndex={-1}>
            {reviewing ? 'Waiting for review' : 'Procedures'}
          </h2>
          {!reviewing && (
            <select
              aria-label="Status"
              value={filter}
              onChange={(event) => setFilter(event.currentTarget.value as typeof filter)}
            >
              <option value="">Any status</option>
              {Object.entries(STATUSES).map(([status, name]) => (
                <option value={status}>{name}</option>
              ))}
            </select>
          )}
        </header>
        <Await loaded={list}>
          {(pages) => (
            <>
              <ul onKeyDown={followArrows}>
                {items.map((item) => (
                  <Entry key={item.id} item={item} view={view} current={item.id === id} />
                ))}
              </ul>
              {items.length === 0 && <Nothing reviewing={reviewing} filtered={filter !== ''} />}
              <More pages={pages} noun="procedures" />
            </>
          )}
        </Await>
      </section>
      <div class="detail" key={id}>
        {id && (
          <>
            <a class="back" href={linkTo(view)}>
              Back to the list
            </a>
            <Procedure id={id} view={view} onDecided={reviewing ? moveOn : undefined} />
          </>
        )}
        {!id && items.length > 0 && (
          <Empty title="Choose a procedure">
            {reviewing
              ? 'Agents are offered none of these until it is approved.'
              : 'See its steps, its versions and how its runs went.'}
          </Empty>
        )}
      </div>
    </div>
  );
}

function Entry({ item, view, current }: { item: Wire<Listed>; view: View; current: boolean }) {
  return (
    <li>
      <a id={item.id} href={linkTo(view, item.id)} aria-current={current}>
        <bdi class="name">{item.name}</bdi>
        <span class="facts">
          <span>v{item.version}</span>
          <span>{count(item.steps, 'step')}</span>
          {view !== 'review' && item.status !== 'active' && <Status status={item.status} />}
        </span>
        <TrackRecord {...item.metrics} />
      </a>
    </li>
  );
}

function Nothing({ reviewing, filtered }: { reviewing: boolean; filtered: boolean }) {
  if (reviewing) {
    return (
      <Empty title="Nothing to review">New procedures wait here when review is required.</Empty>
    );
  }
  if (filtered) return <Empty title="None with this status" />;
  return <Empty title="No procedures yet">They appear as agents remember what they did.</Empty>;
}

function followArrows(event: KeyboardEvent) {
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
  event.preventDefault();
  const entry = (event.target as Element).closest('li');
  const next =
    event.key === 'ArrowDown' ? entry?.nextElementSibling : entry?.previousElementSibling;
  next?.querySelector('a')?.focus();
}
