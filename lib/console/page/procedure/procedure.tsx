import type { Metrics } from '../../../model/reasonlet.js';
import type { Wire } from '../api.js';
import { Withheld } from '../editor/revisions.js';
import { count, isLong, percent } from '../format.js';
import { Steps } from '../graph/steps.js';
import { InheritedNote } from '../inherited.js';
import { Runs } from '../runs/runs.js';
import { useMay } from '../shell.js';
import { Figure, Heading, Status, Time } from '../widgets.js';
import { Decisions } from './decisions.js';
import { InheritedInstructions, Instructions } from './instructions.js';
import { inForce, isInherited } from './lineage.js';
import type { Lineage } from './lineage.js';
import { Questions } from './questions.js';
import { Versions } from './versions.js';

export function Procedure({ lineage }: { lineage: Lineage }) {
  const { procedure } = lineage;
  const { id, name, status, definitionKey, intent, instructions } = procedure;
  const inherited = isInherited(lineage);
  const may = useMay();
  const replaced = ['pending_review', 'superseded'].includes(status) && inForce(lineage);

  return (
    <article aria-labelledby="heading">
      <header>
        <div>
          <Heading long={isLong(name)} state={`${status} ${definitionKey}`}>
            <bdi>{name}</bdi>
          </Heading>
          <p class="facts">
            <Status {...procedure} />
            <span>Version {procedure.version}</span>
            {definitionKey && (
              <span>
                Definition <bdi>{definitionKey}</bdi>
              </span>
            )}
            {intent && (
              <span>
                Intent <bdi>{intent}</bdi>
              </span>
            )}
            <span>
              Created <Time value={procedure.createdAt} />
            </span>
            <code class="id">{id}</code>
          </p>
          {inherited && (
            <p>
              <InheritedNote /> The runs are this scope’s own.
            </p>
          )}
          {replaced && !inherited && (
            <p>Version {replaced.version} is in force. Putting this one in force supersedes it.</p>
          )}
        </div>
        <Decisions lineage={lineage} />
      </header>
      {procedure === inForce(lineage) && !inherited && may('edit') && <Withheld reasonletId={id} />}
      <Figures {...procedure.metrics} />
      {inherited && definitionKey ? (
        <InheritedInstructions definitionKey={definitionKey} />
      ) : (
        <Instructions text={instructions} />
      )}
      <Steps lineage={lineage} />
      <Versions lineage={lineage} />
      {may('readQuestions') && <Questions reasonletId={id} />}
      {may('readRuns') && <Runs reasonletId={id} />}
    </article>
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
