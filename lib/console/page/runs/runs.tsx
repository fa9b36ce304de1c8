import type { Run } from '../../protocol.js';
import type { Wire } from '../api.js';
import { usePages } from '../loading.js';
import type { Loaded, Pages } from '../loading.js';
import type { Version } from '../procedure/lineage.js';
import { linkTo } from '../route.js';
import { useShell } from '../shell.js';
import { Await, Checkbox, Empty, More, Time } from '../widgets.js';
import { useFeedback } from './feedback.js';
import { Provenance, Remarks, Verdict } from './run-facts.js';

export function Runs({ reasonletId }: { reasonletId: string }) {
  const onlyFailed = useShell().route.params.runs === 'failed';
  const runs = usePages('runs', { reasonletId, limit: 20, onlyFailed: onlyFailed || undefined });
  return (
    <section aria-labelledby="runs-title">
      <header>
        <h3 id="runs-title">Runs</h3>
        <Checkbox param="runs" value="failed">
          Only failed runs
        </Checkbox>
      </header>
      <RunList runs={runs} none={`No ${onlyFailed ? 'failed' : 'finished'} runs are stored`} />
    </section>
  );
}

interface ListProps {
  runs: Loaded<Pages<Wire<Run>>>;
  /** With these, each run links to its version. */
  versions?: Version[];
  /** What an empty list says. */
  none: string;
}

export function RunList({ runs, versions = [], none }: ListProps) {
  const feedback = useFeedback();
  const versionLink = ({ reasonletId }: Wire<Run>) => {
    const ran = versions.find(({ id }) => id === reasonletId);
    return ran && <a href={linkTo('procedures', ran.id)}>v{ran.version}</a>;
  };
  return (
    <>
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
                      {versionLink(run)}
                    </p>
                    <Provenance {...run} />
                    <Remarks {...run.feedback} />
                  </div>
                  {feedback.buttonFor(run)}
                </li>
              ))}
            </ul>
            <More pages={pages} noun="runs" />
            {pages.items.length === 0 && <Empty title={none} />}
          </div>
        )}
      </Await>
      {feedback.dialog}
    </>
  );
}
