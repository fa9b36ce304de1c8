import { usePages } from '../loading.js';
import { linkTo } from '../route.js';
import { useShell } from '../shell.js';
import { Await, Checkbox, Empty, More, Time } from '../widgets.js';
import { useFeedback } from './feedback.js';
import { Provenance, Remarks, Verdict } from './run-facts.js';

export function Runs({ reasonletId }: { reasonletId: string }) {
  const onlyFailed = useShell().route.params.runs === 'failed';
  const runs = usePages('runs', { reasonletId, limit: 20, onlyFailed: onlyFailed || undefined });
  const feedback = useFeedback();
  return (
    <section aria-labelledby="runs-title">
      <header>
        <h3 id="runs-title">Runs</h3>
        <Checkbox param="runs" value="failed">
          Only failed runs
        </Checkbox>
      </header>
      <Await loaded={runs}>
        {(pages) => (
          <div class="frame">
            <ul class="rows runs">
              {pages.items.map((run) => (
                <li key={run.id}>
                  <div id={`run-${run.id}`}>
                    <p class="facts">
                      <Verdict {...run} />
                      <a href={linkTo('run', run.id)}>
                        Run ended <Time value={run.endedAt ?? run.startedAt} />
                      </a>
                    </p>
                    <Provenance {...run} />
                    <Remarks {...run.feedback} />
                  </div>
                  {feedback.buttonFor(run)}
                </li>
              ))}
            </ul>
            <More pages={pages} noun="runs" />
            {pages.items.length === 0 && (
              <Empty title={`No ${onlyFailed ? 'failed' : 'finished'} runs are stored`} />
            )}
          </div>
        )}
      </Await>
      {feedback.dialog}
    </section>
  );
}
