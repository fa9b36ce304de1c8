import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { LIMITS } from '../../../model/limits.js';
import type { Ranked } from '../protocol.js';
import type { Query, Wire } from './api.js';
import { count, decimal, percent } from './format.js';
import { useQuery } from './hooks.js';
import { linkTo } from './route.js';
import { Await, Bar, Empty, Figure, TrackRecord } from './widgets.js';

function queryIn(form: FormData): Query<'recall'> {
  const text = (name: string) => (form.get(name) as string).trim() || undefined;
  return {
    question: form.get('question') as string,
    top: Number(text('top')),
    intent: text('intent'),
    availableTools: text('tools')?.match(/[^,\s]([^,]*[^,\s])?/g) ?? undefined,
  };
}

export function Recall({ hidden }: { hidden: boolean }) {
  const [asked, setAsked] = useState<{ query: Query<'recall'>; at: number }>();
  const question = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => question.current?.focus(), [hidden]);

  return (
    <section class="recall" hidden={hidden} aria-labelledby="recall-title">
      <h2 id="recall-title">What would an agent recall?</h2>
      <p class="muted">Asking records nothing, and changes no ranking.</p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          setAsked({ query: queryIn(new FormData(event.currentTarget)), at: event.timeStamp });
        }}
      >
        <div class="fields">
          <label>
            Question
            <input
              name="question"
              ref={question}
              required
              autocomplete="off"
              dir="auto"
              maxLength={LIMITS.textCharacters}
            />
          </label>
          <button class="primary">Recall</button>
        </div>
        <details>
          <summary>Options</summary>
          <div class="fields">
            <label>
              Matches
              <input name="top" type="number" min={1} max={50} defaultValue="3" required />
            </label>
            <label>
              Intent
              <input name="intent" />
            </label>
            <label>
              Available tools, with commas
              <input name="tools" placeholder="All" />
            </label>
          </div>
        </details>
      </form>
      {asked && !hidden && <Matches key={asked.at} query={asked.query} />}
    </section>
  );
}

function Matches({ query }: { query: Query<'recall'> }) {
  return (
    <Await loaded={useQuery('recall', query)}>
      {({ matches, nearest }) => (
        <>
          <div role="status">
            {matches.length > 0 && <h3>{count(matches.length, 'procedure')}, best first</h3>}
            {matches.length === 0 && (
              <Empty title="Recall would offer nothing">
                {nearest.length > 0
                  ? 'These come closest, but not close enough.'
                  : 'No procedure can be offered: one must be active, have worked or been written by people, and fit the options.'}
              </Empty>
            )}
          </div>
          <ol class={matches.length > 0 ? 'matches' : 'matches missed'}>
            {[...matches, ...nearest].map((match) => (
              <Match key={match.id} {...match} />
            ))}
          </ol>
        </>
      )}
    </Await>
  );
}

function Match({ id, name, version, steps, score, evidence }: Wire<Ranked>) {
  const { judgedRuns, recentRuns, recentFailures, failuresInARow, authored, onTrial } = evidence;
  const bonus = `, plus ${decimal(score.wordForWord)} for knowing this very question`;
  return (
    <li class="frame">
      <a class="name" href={linkTo('procedures', id)}>
        <bdi>{name}</bdi>
      </a>
      <p class="facts">
        <span>v{version}</span>
        <span>{count(steps, 'step')}</span>
        <TrackRecord {...evidence} />
        {judgedRuns > 0 && <span>{judgedRuns} judged</span>}
        {recentFailures > 0 && (
          <span>
            {recentFailures} of the last {recentRuns} failed
          </span>
        )}
        {failuresInARow > 1 && <span class="badge failed">{failuresInARow} failures in a row</span>}
        {onTrial && <span class="badge changed">New version on trial</span>}
        {authored && <span class="badge">Written by people</span>}
      </p>
      <dl class="figures">
        <Figure
          label="Relevance"
          note={`The nearest known phrasing has a similarity of ${decimal(score.nearestCue)}.`}
        >
          {decimal(score.relevance)} <Bar share={score.relevance} />
        </Figure>
        <Figure
          label="Reliability"
          note={`The penalty for being ${percent(score.expectedSuccess)} likely to work next time.`}
        >
          {decimal(score.reliability)} <Bar share={score.expectedSuccess} kind="outcomes" />
        </Figure>
        <Figure
          label="Score"
          note={`Relevance plus reliability${score.wordForWord > 0 ? bonus : ''}.`}
        >
          {decimal(score.total)}
        </Figure>
      </dl>
    </li>
  );
}
