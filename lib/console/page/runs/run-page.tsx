import type { Run } from '../../protocol.js';
import type { Wire } from '../api.js';
import { exactTime, percent } from '../format.js';
import { useQuery } from '../loading.js';
import { linkTo } from '../route.js';
import { useMay, useTitle } from '../shell.js';
import { Await, Figure, Heading, Name, Status, TrackRecord } from '../widgets.js';
import { useFeedback } from './feedback.js';
import { Outcome, Provenance, Remarks, Verdict } from './run-facts.js';
import { RunSteps } from './run-record.js';

export function RunPage({ executionId }: { executionId: string }) {
  const may = useMay();
  const loaded = useQuery('run', { executionId });
  const feedback = useFeedback();
  const title = loaded.value ? `Run of ${exactTime(loaded.value.startedAt)}` : 'Run';
  useTitle(title);

  return (
    <div class="page">
      <Await loaded={loaded}>
        {(run) => (
          <article aria-labelledby="heading">
            <header>
              <div id={`run-${run.id}`}>
                <Heading>{title}</Heading>
                <p class="facts">
                  <Verdict {...run} />
                  {run.endedAt && run.endedAt !== run.startedAt && (
                    <span>Ended {exactTime(run.endedAt)}</span>
                  )}
                  {run.parentExecutionId && (
                    <a href={linkTo('run', run.parentExecutionId)}>Part of another run</a>
                  )}
                  <code class="id">{run.id}</code>
                </p>
                <Provenance {...run} />
              </div>
              {feedback.buttonFor(run)}
            </header>
            {may('readQuestions') && <Question {...run} />}
            {run.record && <RunSteps executionId={executionId} record={run.record} />}
            {run.reasonletId && <CountedFor reasonletId={run.reasonletId} />}
            {run.verdict && <Verdicts {...run} />}
          </article>
        )}
      </Await>
      {feedback.dialog}
    </div>
  );
}

function Question({ id: executionId, outcome, evaluation }: Wire<Run>) {
  const endedAsFailure = (evaluation ?? outcome)?.success === false;
  return (
    <section aria-labelledby="question-title">
      <h3 id="question-title">Request</h3>
      <Await loaded={useQuery('runQuestion', { executionId })}>
        {({ question }) =>
          question === null ? (
            <p class="muted">
              {endedAsFailure
                ? 'Its request is not stored. The run had failed by the time it was recorded, or was pruned since.'
                : 'Its request is not stored. Memory knew one much like it, got none, or has dropped it since.'}
            </p>
          ) : (
            <blockquote class="quoted" dir="auto">
              {question}
            </blockquote>
          )
        }
      </Await>
    </section>
  );
}

function CountedFor({ reasonletId }: { reasonletId: string }) {
  return (
    <section aria-labelledby="procedure-title">
      <h3 id="procedure-title">Procedure</h3>
      <Await loaded={useQuery('get', { reasonletId })}>
        {(procedure) => (
          <p class="facts">
            <a href={linkTo('procedures', reasonletId)}>
              <Name {...procedure} />
            </a>
            <span>v{procedure.version}</span>
            <Status {...procedure} />
            <TrackRecord {...procedure.metrics} />
          </p>
        )}
      </Await>
    </section>
  );
}

function Verdicts({ outcome, evaluation, feedback }: Wire<Run>) {
  const verdicts: [string, { success?: boolean; score?: number } | null][] = [
    ['A person', { success: feedback?.worked }],
    ['The evaluator', evaluation],
    ['The agent', outcome],
  ];
  return (
    <section aria-labelledby="verdicts-title">
      <h3 id="verdicts-title">
        Verdicts <span class="muted">of which the first counts</span>
      </h3>
      <dl class="figures">
        {verdicts.map(([judge, verdict]) => (
          <Figure
            label={judge}
            note={verdict?.score !== undefined && `Score ${percent(verdict.score)}`}
          >
            {verdict?.success === undefined ? '–' : <Outcome success={verdict.success} />}
          </Figure>
        ))}
      </dl>
      <Remarks {...feedback} />
    </section>
  );
}
