import type { ComponentChildren } from 'preact';
import type { Activity, Summary } from '../../protocol.js';
import type { Wire } from '../api.js';
import { count } from '../format.js';
import { useQuery } from '../loading.js';
import { choiceOf, linkTo, VIEWS } from '../route.js';
import { useMay, useShell, useTitle } from '../shell.js';
import { Await, Empty, Name, Select, TrackRecord } from '../widgets.js';
import { ImpactReport } from './impact.js';
import { SuccessChart } from './success-chart.js';

const PERIODS = { month: 'Last 30 days', week: 'Last 7 days', quarter: 'Last 90 days' };
const DAYS: Record<keyof typeof PERIODS, number> = { month: 30, week: 7, quarter: 90 };

/** The viewer's midnight, so that days are theirs. */
function startOfPeriod(days: number): string {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() - days + 1).toISOString();
}

export function Overview() {
  const length = DAYS[choiceOf(PERIODS, useShell().route.params.period) ?? 'month'];
  const since = startOfPeriod(length);
  const activity = useQuery('activity', { since });
  const impact = useQuery('impact', { since });
  const mayReadLessons = useMay()('readLessons');
  useTitle(VIEWS.overview);

  return (
    <article class="page overview" aria-labelledby="heading">
      <header>
        <h2 id="heading">Overview</h2>
        <Select label="Period" param="period" choices={PERIODS} />
      </header>
      <Panel title="Does memory help?" wide>
        <Await loaded={impact}>{(report) => <ImpactReport {...report} />}</Await>
      </Panel>
      <Panel title="Success over time" wide>
        <Await loaded={activity}>
          {({ days }) => <SuccessChart {...{ days, since, length }} />}
        </Await>
      </Panel>
      <Panel title="Failing most">
        <Await loaded={activity}>{({ failing }) => <Failing failing={failing} />}</Await>
      </Panel>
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

function Row(props: { procedure: Wire<Summary>; href: string; children: ComponentChildren }) {
  return (
    <li>
      <div>
        <a href={props.href}>
          <Name {...props.procedure} />
        </a>
        <p class="facts">
          <span>v{props.procedure.version}</span>
          {props.children}
        </p>
      </div>
    </li>
  );
}

function Failing({ failing }: Pick<Wire<Activity>, 'failing'>) {
  if (failing.length === 0) return <Empty title="No procedure failed in this period" />;
  return (
    <ol class="rows">
      {failing.map((item) => (
        <Row
          key={item.id}
          procedure={item}
          href={linkTo('procedures', item.id, { runs: 'failed' })}
        >
          <span>
            <span class="badge failed">{count(item.runs - item.successes, 'failure')}</span> in this
            period’s {count(item.runs, 'run')}
          </span>
        </Row>
      ))}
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
