import type { ComponentChildren } from 'preact';
import type { Score } from '../../../recall/recall.types.js';
import type { Ranked, Recalled } from '../../protocol.js';
import type { Wire } from '../api.js';
import { count, percent, signed } from '../format.js';
import { linkTo } from '../route.js';
import { Empty, Name, TrackRecord } from '../widgets.js';

export function Matches({ matches, nearest }: Wire<Recalled>) {
  const byScore = matches.every(
    ({ score }, index) => index === 0 || score.total <= matches[index - 1]!.score.total,
  );
  return (
    <>
      <div role="status">
        {matches.length > 0 ? (
          <h3>
            {count(matches.length, 'procedure')},{' '}
            {byScore ? 'best first' : 'in the order that the app chose'}
          </h3>
        ) : (
          <Empty title="Recall would offer nothing">
            {nearest.length > 0
              ? 'These come closest, but not close enough.'
              : 'No procedure can be offered: one must be active, be defined or still work, and fit the options.'}
          </Empty>
        )}
      </div>
      <ol class={matches.length > 0 ? 'matches' : 'matches missed'}>
        {matches.map((match) => (
          <Card key={match.id} {...match}>
            <Points {...match.score} />
          </Card>
        ))}
        {nearest.map((match) => (
          <Card key={match.id} {...match}>
            <p class="cut-off">
              Similarity {match.score.similarity.toFixed(3)}, where {match.score.cutOff.toFixed(3)}{' '}
              is needed to be offered.
            </p>
          </Card>
        ))}
      </ol>
    </>
  );
}

function Card(props: Wire<Ranked> & { children: ComponentChildren }) {
  const { id, version, steps, evidence } = props;
  const { judgedRuns, recentRuns, recentFailures, failuresInARow, authored, onTrial } = evidence;
  return (
    <li class="frame">
      <a href={linkTo('procedures', id)}>
        <Name {...props} />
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
      {props.children}
    </li>
  );
}

/** Rounds each part up or down so that they add up to their rounded total. */
function roundToTotal(parts: number[], total: number): number[] {
  const rounded = parts.map(Math.floor);
  const missing = total - rounded.reduce((sum, part) => sum + part, 0);
  const remainderAt = (index: number) => parts[index]! - rounded[index]!;
  const raised = [...parts.keys()]
    .sort((a, b) => remainderAt(b) - remainderAt(a))
    .slice(0, missing);
  return rounded.map((part, index) => (raised.includes(index) ? part + 1 : part));
}

/** The score as a sum of whole points. What adds nothing is left out. */
function Points({ total, fit, contrast, reliability, wordForWord, expectedSuccess }: Score) {
  const parts: [string, number][] = [
    ['Fit to the requests that lead here', fit],
    [`Fits ${contrast > 0 ? 'better' : 'worse'} than the procedures near it`, contrast],
    ['Knows this very request', wordForWord],
    [`Risk, as it is ${percent(expectedSuccess)} likely to work next time`, reliability],
  ];
  const sum = Math.round(total * 100);
  const points = roundToTotal(
    parts.map(([, part]) => part * 100),
    sum,
  );
  return (
    <dl class="points">
      {parts.map(
        ([label], index) =>
          points[index] !== 0 && (
            <div>
              <dt>{label}</dt>
              <dd>{signed(points[index]!)}</dd>
            </div>
          ),
      )}
      <div>
        <dt>Score</dt>
        <dd>{signed(sum).replace('+', '')}</dd>
      </div>
    </dl>
  );
}
