import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Listed } from '../protocol.js';
import type { Query, Wire } from './api.js';
import { Filters, listQueryIn } from './filters.js';
import { count } from './format.js';
import { InheritedBadge, useInherited } from './inherited.js';
import { usePages } from './loading.js';
import { useLineage } from './procedure/lineage.js';
import { Procedure } from './procedure/procedure.js';
import { linkTo, VIEWS } from './route.js';
import { useMay, useShell, useTitle } from './shell.js';
import { AlsoWaiting } from './waiting.js';
import { Await, Empty, More, Name, Status, Time, TrackRecord } from './widgets.js';

/** A list of procedures beside the chosen one. The review queue is such a list. */
export function Browser() {
  const { view, id, params } = useShell().route;
  const may = useMay();
  const reviewing = view === 'review';
  const query = reviewing ? {} : listQueryIn(params);
  const list = usePages(reviewing ? 'queue' : 'list', query);
  const lineage = useLineage(id);
  const opened = lineage.value?.procedure;
  useTitle(opened ? `${opened.name} ${opened.version}` : VIEWS[view]);

  // Counters move between two pages, which can bring a row back.
  const items = [...new Map(list.value?.items.map((item) => [item.id, item])).values()];
  const current =
    items.find((item) => item.id === id) ??
    items.find((item) => !reviewing && item.lineageId === opened?.lineageId);
  const unlisted = useUnlisted(items, query).filter(() => !reviewing);
  const isDecided = reviewing && opened && opened.status !== 'pending_review';
  const next = isDecided && items.find((item) => item.id !== id);

  // Closing a procedure hands the focus back to its row.
  const lastRow = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (!id && lastRow.current) document.getElementById(lastRow.current)?.focus();
    lastRow.current = id && (current?.id ?? 'list-title');
  }, [id, current?.id]);

  return (
    <div class={id ? 'browser open' : 'browser'}>
      <section class="list" aria-labelledby="list-title">
        <header>
          <h2 id="list-title" tabIndex={-1}>
            {reviewing ? 'Waiting for review' : 'Procedures'}
          </h2>
          {!reviewing && <Filters />}
          {!reviewing && may('edit') && (
            <button onClick={() => location.assign(linkTo('edit'))}>Write a procedure</button>
          )}
        </header>
        {reviewing && <AlsoWaiting />}
        <Await loaded={list}>
          {(pages) => (
            <>
              <ul onKeyDown={followArrows}>
                {items.map((item) => (
                  <Entry key={item.id} item={item} current={item === current} query={query} />
                ))}
              </ul>
              <More pages={pages} noun="procedures" />
              {unlisted.map((item) => (
                <a href={linkTo(view, item.id)}>
                  <Name {...item} />
                  <span class="facts">
                    <InheritedBadge />
                  </span>
                </a>
              ))}
              {items.length + unlisted.length === 0 && (
                <Nothing reviewing={reviewing} query={query} />
              )}
            </>
          )}
        </Await>
      </section>
      <div class="detail" key={id}>
        {id && (
          <>
            <p class="ways">
              <a class="back" href={linkTo(view)}>
                Back to the list
              </a>
              {next && <a href={linkTo(view, next.id)}>Next to review</a>}
            </p>
            <Await loaded={lineage}>{(lineage) => <Procedure lineage={lineage} />}</Await>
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

/** The scope's list has an inherited procedure only once that has been used. */
function useUnlisted(items: Wire<Listed>[], { search = '', status = 'active' }: Query<'list'>) {
  const words = search.toLowerCase().split(/\s+/);
  return useInherited().procedures.filter(
    ({ key, name }) =>
      status === 'active' &&
      words.every((word) => `${name} ${key}`.toLowerCase().includes(word)) &&
      !items.some(({ definitionKey }) => definitionKey === key),
  );
}

function Entry(props: { item: Wire<Listed>; current: boolean; query: Query<'list'> }) {
  const { item, current, query } = props;
  const { view } = useShell().route;
  const { runs, successes, lastExecutedAt } = item.metrics;
  const { versions = 1 } = item;
  return (
    <li>
      <a id={item.id} href={linkTo(view, item.id)} aria-current={current}>
        <Name {...item} />
        <span class="facts">
          <span>
            v{item.version}
            {versions > 1 && ` of ${count(versions, 'version')}`}
          </span>
          <span>{count(item.steps, 'step')}</span>
          {query.orderBy === 'failures' && <span>{count(runs - successes, 'failure')}</span>}
          {query.orderBy === 'lastRun' && lastExecutedAt && <Time value={lastExecutedAt} />}
          {view !== 'review' && item.status !== 'active' && <Status {...item} />}
          {item.inherited ? (
            <InheritedBadge />
          ) : (
            item.status === 'active' && item.definitionKey && <span class="badge">Defined</span>
          )}
        </span>
        <TrackRecord {...item.metrics} />
      </a>
    </li>
  );
}

function Nothing({ reviewing, query }: { reviewing: boolean; query: Query<'list'> }) {
  if (reviewing) {
    return (
      <Empty title="No procedure to review">
        Departures from a definition wait here, as do new procedures when review is required.
      </Empty>
    );
  }
  if (query.search ?? query.status) return <Empty title="No procedure matches" />;
  return (
    <Empty title="No procedures yet">
      They appear as agents remember what worked. If you expected some, check the scope’s spelling.
    </Empty>
  );
}

function followArrows(event: KeyboardEvent) {
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
  event.preventDefault();
  const entry = (event.target as Element).closest('li');
  const next =
    event.key === 'ArrowDown' ? entry?.nextElementSibling : entry?.previousElementSibling;
  next?.querySelector('a')?.focus();
}
