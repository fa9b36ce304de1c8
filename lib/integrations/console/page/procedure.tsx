import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Metrics } from '../../../model/reasonlet.js';
import type { Wire } from './api.js';
import { Decisions } from './decisions.js';
import { count, percent } from './format.js';
import { Steps } from './graph/steps.js';
import { usePages, useQuery, useShell } from './hooks.js';
import type { View } from './route.js';
import { Runs } from './runs.js';
import { Versions } from './versions.js';
import { Await, Figure, Status, Time } from './widgets.js';

export function Procedure(props: { id: string; view: View; onDecided?: () => void }) {
  const { id: reasonletId } = props;
  const { may } = useShell();
  const loaded = useQuery('get', { reasonletId });
  const lineage = usePages('lineage', { reasonletId, limit: 200 }, Infinity);

  // The keyboard and screen readers go to what has just opened.
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), [loaded.value?.status]);

  return (
    <Await loaded={loaded}>
      {(procedure) => (
        <article aria-labelledby="procedure-name">
          <header>
            <div>
              <h2
                id="procedure-name"
                class={procedure.name.length > 60 ? 'long' : undefined}
                tabIndex={-1}
                ref={heading}
              >
                <bdi>{procedure.name}</bdi>
              </h2>
              <p class="facts">
                <Status status={procedure.status} />
                <span>Version {procedure.version}</span>
                {procedure.intent && (
                  <span>
                    Intent <bdi>{procedure.intent}</bdi>
                  </span>
                )}
                <span>
                  Created <Time value={procedure.createdAt} />
                </span>
                <code class="id">{procedure.id}</code>
              </p>
            </div>
            <Decisions procedure={procedure} onDecided={props.onDecided} />
          </header>
          <Figures {...procedure.metrics} />
          <Steps procedure={procedure} versions={lineage.value?.items ?? []} />
          <Versions lineage={lineage} id={reasonletId} view={props.view} />
          {may('readRuns') && <Runs reasonletId={reasonletId} />}
        </article>
      )}
    </Await>
  );
}

function Figures(metrics: Wire<Metrics>) {
  const { runs, successes, judgedRuns, judgedSuccesses, lastExecutedAt, lastSuccessAt } = metrics;
  const lastSuccess = lastSuccessAt && (
    <>
      Last worked <Time value={lastSuccessAt} />
    </>
  );
  return (
    <dl class="figures">
      <Figure label="Worked" note={`${successes.toLocaleString('en')} of ${count(runs, 'run')}`}>
        {runs ? percent(successes / runs) : '–'}
      </Figure>
      <Figure
        label="Worked when judged"
        note={`${judgedSuccesses.toLocaleString('en')} of ${count(judgedRuns, 'judged run')}`}
      >
        {judgedRuns ? percent(judgedSuccesses / judgedRuns) : '–'}
      </Figure>
      <Figure label="Last run" note={lastSuccess ?? 'No success yet'}>
        {lastExecutedAt ? <Time value={lastExecutedAt} /> : '–'}
      </Figure>
    </dl>
  );
}
