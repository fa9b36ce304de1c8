import { useState } from 'preact/hooks';
import type { Execution } from '../../../model/execution.js';
import type { Wire } from './api.js';
import { FeedbackDialog, SCORES } from './feedback.js';
import { duration, percent } from './format.js';
import { usePages, useShell } from './hooks.js';
import { Await, Empty, More, Time } from './widgets.js';

const JUDGES = { human: 'a person', evaluator: 'the evaluator', agent: 'the agent' };

export function Runs({ reasonletId }: { reasonletId: string }) {
  const runs = usePages('runs', { reasonletId, limit: 20 });
  return (
    <section aria-labelledby="runs-title">
      <h3 id="runs-title">Runs</h3>
      <Await loaded={runs}>
        {(pages) => (
          <div class="frame">
            <ul class="runs">
              {pages.items.map((run) => (
                <Run key={run.id} run={run} />
              ))}
            </ul>
            {pages.items.length === 0 && <Empty title="No finished runs are stored" />}
            <More pages={pages} noun="runs" />
          </div>
        )}
      </Await>
    </section>
  );
}

function Run({ run }: { run: Wire<Execution> }) {
  const { id, verdict, outcome, provenance, feedback, endedAt } = run;
  const { may } = useShell();
  const [judging, setJudging] = useState(false);

  const facts = [
    ['Source', provenance.source],
    ['Run', provenance.runId],
    ['Subject', provenance.subjectId],
    ['Tags', provenance.tags?.join(', ')],
    ['Took', outcome?.durationMs !== undefined && duration(outcome.durationMs)],
    ...SCORES.map(([key, label]) => [
      label,
      feedback?.[key] !== undefined && percent(feedback[key]),
    ]),
  ].filter(([, value]) => value);

  return (
    <li>
      <div id={`run-${id}`}>
        <p class="facts">
          {verdict ? (
            <span>
              <span class={`badge ${verdict.success ? 'worked' : 'failed'}`}>
                {verdict.success ? 'Worked' : 'Failed'}
              </span>{' '}
              says {JUDGES[verdict.by]}
              {verdict.success !== outcome?.success && ', against the agent’s word'}
            </span>
          ) : (
            <span class="badge">Cancelled</span>
          )}
          {endedAt && <Time value={endedAt} />}
        </p>
        <p class="facts">
          {facts.map(([label, value]) => (
            <span>
              {label} <bdi>{value}</bdi>
            </span>
          ))}
        </p>
        {feedback?.comment && <blockquote dir="auto">{feedback.comment}</blockquote>}
      </div>
      {verdict && may('feedback') && (
        <button aria-describedby={`run-${id}`} onClick={() => setJudging(true)}>
          {feedback ? 'Edit feedback' : 'Give feedback'}
        </button>
      )}
      {judging && <FeedbackDialog run={run} onClose={() => setJudging(false)} />}
    </li>
  );
}
