import type { ComponentChildren } from 'preact';
import type { Ranked, Recalled } from '../../protocol.js';
import type { Wire } from '../api.js';
import { count } from '../format.js';
import { linkTo } from '../route.js';
import { Empty, Name, TrackRecord } from '../widgets.js';
import { reasonsFor, reasonToWithhold } from './reasons.js';
import { Score } from './score.js';

export function Matches(recalled: Wire<Recalled>) {
  const { matches, withheld, nearest } = recalled;
  const totals = matches.map(({ score, rival }) =>
    Math.max(score.total, (rival?.score ?? score).total),
  );
  const byScore = totals.every((total, index) => index === 0 || total <= totals[index - 1]!);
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
            {nearest.length > 0 && 'These come closest, but not close enough.'}
            {nearest.length + withheld.length === 0 &&
              'No procedure can be offered: one must be active, be defined or still work, and fit the options.'}
          </Empty>
        )}
      </div>
      <ol class={matches.length > 0 ? 'matches' : 'matches missed'}>
        {matches.map((match) => (
          <Card key={match.id} {...match} reasons={reasonsFor(match, recalled)}>
            <Score {...match} />
          </Card>
        ))}
        {nearest.map((match) => (
          <Card key={match.id} {...match}>
            <details>
              <summary>How close it comes</summary>
              <p class="cut-off">
                Similarity {match.score.similarity.toFixed(3)}, where{' '}
                {match.score.cutOff.toFixed(3)} is needed to be offered, and the same request has 1.
              </p>
            </details>
          </Card>
        ))}
      </ol>
      {withheld.length > 0 && (
        <section class="withheld" aria-labelledby="withheld-title">
          <h3 id="withheld-title">Withheld</h3>
          <ol class="matches missed">
            {withheld.map((match) => (
              <Card key={match.id} {...match} reasons={[reasonToWithhold(match)]} />
            ))}
          </ol>
        </section>
      )}
    </>
  );
}

interface CardProps extends Wire<Ranked> {
  advised?: boolean;
  reasons?: string[];
  children?: ComponentChildren;
}

function Card(props: CardProps) {
  const { id, version, steps, inherited, evidence, advised, reasons, nearestQuestion } = props;
  const { judgedRuns, recentRuns, recentFailures, failuresInARow, authored, onTrial } = evidence;
  // A scope gets its copy of an inherited procedure with the first run.
  const isStoredHere = !inherited || evidence.runs > 0;
  return (
    <li class="frame">
      {isStoredHere ? (
        <a href={linkTo('procedures', id)}>
          <Name {...props} />
        </a>
      ) : (
        <Name {...props} />
      )}
      <p class="facts">
        {advised && <span class="badge active">Given to the model</span>}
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
        {inherited && <span class="badge">Inherited</span>}
      </p>
      {reasons && <p>{reasons.join(' ')}</p>}
      {nearestQuestion && (
        <p class="quoted muted">
          Its nearest request: “<bdi>{nearestQuestion}</bdi>”
        </p>
      )}
      {props.children}
    </li>
  );
}
