import type { Lesson } from '../../../model/lesson.js';
import type { AdvisedCall, Draw, RecordedAdvice, RunRecord } from '../../../model/run-record.js';
import { call } from '../api.js';
import type { Wire } from '../api.js';
import { failedAs } from '../failure.js';
import { count, percent } from '../format.js';
import { useLoad, useQuery } from '../loading.js';
import { linkTo } from '../route.js';
import { useMay } from '../shell.js';
import { Empty, Name } from '../widgets.js';

function groupOf({ group, holdout }: Draw): string {
  if (holdout === 0) return 'With memory; no holdout was set';
  if (holdout === 1) return 'Without learned advice, in shadow mode';
  return `${group === 'without' ? 'Without learned advice' : 'With memory'}, under a holdout of ${percent(holdout)}`;
}

/** A run's own calls, with what memory had for the model before each. */
export function RunSteps({ executionId, record }: { executionId: string; record: RunRecord }) {
  const { draw, steps, advice, held = [], modelCalls, tokens, errored } = record;
  const mayRead = useMay()('readLessons');
  const lessons = useLoad(executionId, async (signal) =>
    mayRead ? call('runLessons', { executionId }, signal) : [],
  );
  const adviceAfter = Map.groupBy(advice, ({ afterSteps }) => Math.min(afterSteps, steps.length));
  const rowsAfter = (place: number) => [
    adviceAfter
      .get(place)
      ?.map((advised) => <Advised {...advised} lessons={mayRead ? lessons.value : undefined} />),
    held
      .filter(({ afterSteps }) => afterSteps === place)
      .map(({ tool }) => (
        <li>
          <bdi class="name">{tool}</bdi>
          <span class="badge">Held by a check</span>
        </li>
      )),
  ];

  return (
    <section aria-labelledby="steps-title">
      <h3 id="steps-title">
        Steps <span class="muted">{steps.length}</span>
      </h3>
      <p class="facts">
        {draw && <span class="badge">{groupOf(draw)}</span>}
        {modelCalls !== undefined && <span>{count(modelCalls, 'model call')}</span>}
        {tokens !== undefined && <span>{count(tokens, 'token')}</span>}
        {errored && <span class="badge failed">Ended by an error of the provider or the app</span>}
      </p>
      <div class="frame">
        <ol class="rows">
          {steps.map(({ tool, stepName, failed, prefetched }, index) => (
            <>
              {rowsAfter(index)}
              <li>
                <bdi class="name">
                  {index + 1}. {stepName ?? tool}
                </bdi>
                {prefetched && <span class="badge">Made by memory</span>}
                {failed && <span class="badge failed">Failed</span>}
              </li>
            </>
          ))}
          {rowsAfter(steps.length)}
        </ol>
        {steps.length === 0 && <Empty title="It called no tool" />}
      </div>
    </section>
  );
}

/** `lessons` is absent until they have loaded, and for one who may not read them. */
function Advised({
  shown,
  withheld,
  followed,
  lessons,
}: AdvisedCall & { lessons?: Wire<Lesson>[] }) {
  function textOf(id: string) {
    const text = lessons?.find((lesson) => lesson.id === id)?.text;
    return text ? <bdi>“{text}”</bdi> : `A lesson${lessons ? ' that is gone' : ''}`;
  }
  const line = (label: string, advice?: RecordedAdvice) =>
    advice && (
      <p class="facts">
        <span class="badge">{label}</span>
        {advice.procedures.map((id) => (
          <ProcedureLink reasonletId={id} />
        ))}
        {advice.next.map(({ tool, stepName, confidence, runs }) => (
          <span>
            Next <bdi>{stepName ?? tool}</bdi>, {percent(confidence)} sure from {count(runs, 'run')}
          </span>
        ))}
        {advice.lessons.map((id) => (
          <span>{textOf(id)}</span>
        ))}
      </p>
    );

  return (
    <li class="advised">
      <div>
        {line('Shown', shown)}
        {line('Withheld', withheld)}
        {followed !== undefined && (
          <p class="facts">The model {followed ? 'called' : 'did not call'} the advised tool.</p>
        )}
      </div>
    </li>
  );
}

function ProcedureLink({ reasonletId }: { reasonletId: string }) {
  const loaded = useQuery('get', { reasonletId }, { once: true });
  if (failedAs(loaded.failure, 'NotFound')) return <span>A procedure that is gone</span>;
  return (
    <a href={linkTo('procedures', reasonletId)}>
      {loaded.value ? <Name {...loaded.value} /> : 'A procedure'}
    </a>
  );
}
