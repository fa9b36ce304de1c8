import type { ComponentChildren } from 'preact';
import type { RunCounts } from '../../../store/supervision.types.js';
import type { Activity, Summary } from '../../protocol.js';
import { scope } from '../api.js';
import type { Wire } from '../api.js';
import { count } from '../format.js';
import { useQuery } from '../loading.js';
import { linkTo, VIEWS } from '../route.js';
import { useMay, useShell, useTitle } from '../shell.js';
import { Await, Empty, Name, Select, Status, TrackRecord } from '../widgets.js';
import { FailedRuns } from './failed-runs.js';
import { ImpactReport } from './impact.js';
import { PERIODS, usePeriod } from './period.js';
import { SuccessChart } from './success-chart.js';

export function Overview() {
  const { id } = useShell().route;
  return id ? <FailedRuns key={id} reasonletId={id} /> : <Panels />;
}

function Panels() {
  const { since, length } = usePeriod();
  const activity = useQuery('activity', { since });
  const impact = useQuery('impact', { since });
  const procedures = useQuery('list', { limit: 1, includeNeverWorked: true });
  const isUnused = activity.value?.days.length === 0 && procedures.value?.items.length === 0;
  const mayReadLessons = useMay()('readLessons');
  useTitle(VIEWS.overview);

  return (
    <article class="page overview" aria-labelledby="heading">
      <header>
        <h2 id="heading">Overview</h2>
        <Select label="Period" param="period" choices={PERIODS} />
      </header>
      {isUnused ? (
        <Unused />
      ) : (
        <>
          <Panel title="Does memory help?" wide>
            <Await loaded={impact}>{(report) => <ImpactReport {...report} />}</Await>
          </Panel>
          <Panel title="Success over time" wide>
            <Await loaded={activity}>
              {({ days }) => <SuccessChart {...{ days, since, length }} />}
            </Await>
          </Panel>
          <Panel title="Failing most">
            <Await loaded={activity}>{(report) => <Failing {...report} />}</Await>
          </Panel>
        </>
      )}
      <Panel title="Waiting for review">
        <Queue />
        {mayReadLessons && <WaitingLessons />}
      </Panel>
      {mayReadLessons && (
        <Panel title="Commonest tool errors" wide>
          <ToolErrors />
        </Panel>
      )}
    </article>
  );
}

function Panel(props: { title: string; wide?: boolean; children: ComponentChildren }) {
  return (
    <section class={props.wide ? 'wide' : undefined} aria-label={props.title}>
      <h3>{props.title}</h3>
      <div class="frame">{props.children}</div>
    </section>
  );
}

function Unused() {
  return (
    <div class="wide frame" role="status">
      <Empty
        title={`The scope “${scope}” has no procedures of its own, and no runs in this period`}
      >
        If you expected some, check its spelling and its capitals, or choose another under Scope.
      </Empty>
    </div>
  );
}

function Row(props: { procedure: Wire<Summary>; href: string; children: ComponentChildren }) {
  return (
    <li>
      <div>
        <a href={props.href}>
          <Name {...props.procedure} />
        </a>
        <p class="facts">{props.children}</p>
      </div>
    </li>
  );
}

const failuresIn = (counts: RunCounts[]) =>
  counts.reduce((sum, { runs, successes }) => sum + runs - successes, 0);

function Failing({ days, failing }: Wire<Activity>) {
  const { params } = useShell().route;
  const mayReadRuns = useMay()('readRuns');
  const unlisted = failuresIn(days) - failuresIn(failing);
  if (failing.length === 0) {
    return unlisted === 0 ? (
      <Empty title="No run failed in this period" />
    ) : (
      <Empty title={`${count(unlisted, 'run')} failed without a procedure`}>
        A run counts for none if it broke off, or took no steps that memory could keep.
      </Empty>
    );
  }

  return (
    <ol class="rows">
      {failing.map((item) => (
        <Row
          key={item.id}
          procedure={item}
          href={mayReadRuns ? linkTo('overview', item.id, params) : linkTo('procedures', item.id)}
        >
          <span>
            <span class="badge failed">{count(failuresIn([item]), 'failure')}</span> in this
            period’s {count(item.runs, 'run')}
          </span>
          {item.status === 'retired' && <Status {...item} />}
        </Row>
      ))}
      {unlisted > 0 && (
        <li class="muted">{count(unlisted, 'more failure')} in other procedures, or in none</li>
      )}
    </ol>
  );
}

function Queue() {
  return (
    <Await loaded={useQuery('queue', { limit: 5 })}>
      {({ items, nextCursor }) => (
        <>
          <ol class="rows">
            {items.map((item) => (
              <Row key={item.id} procedure={item} href={linkTo('review', item.id)}>
                <span>v{item.version}</span>
                {item.definitionKey && <span>Departs from a definition</span>}
                <TrackRecord {...item.metrics} />
              </Row>
            ))}
          </ol>
          {items.length === 0 && <Empty title="No procedure waits" />}
          {nextCursor && (
            <a class="more" href={linkTo('review')}>
              See the whole queue
            </a>
          )}
        </>
      )}
    </Await>
  );
}

function WaitingLessons() {
  const waiting = { status: 'pending_review' } as const;
  const { value: page } = useQuery('lessons', { ...waiting, limit: 20 });
  if (!page?.items.length) return null;
  return (
    <a class="more" href={linkTo('lessons', undefined, waiting)}>
      Review {page.nextCursor && 'more than '}
      {count(page.items.length, 'lesson')}
    </a>
  );
}

function ToolErrors() {
  return (
    <Await loaded={useQuery('toolErrors', {})}>
      {(errors) =>
        errors.length === 0 ? (
          <Empty title="None is known">An error appears once three people have met it.</Empty>
        ) : (
          <ol class="rows">
            {errors.map(({ id, tool, error, subjects }) => (
              <li key={id}>
                <div>
                  <bdi class="name">{tool}</bdi>
                  <p class="quoted" dir="auto">
                    {error ?? 'Its text cannot be decoded.'}
                  </p>
                </div>
                <span class="badge failed">{count(subjects, 'subject')}</span>
              </li>
            ))}
          </ol>
        )
      }
    </Await>
  );
}
