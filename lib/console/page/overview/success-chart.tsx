import type { Activity } from '../../protocol.js';
import type { Wire } from '../api.js';
import { count, percent } from '../format.js';
import { Empty } from '../widgets.js';

const DAY_MS = 86_400_000;

interface Props extends Pick<Wire<Activity>, 'days'> {
  since: string;
  /** In days. */
  length: number;
}

/** By its noon, which a change of the clocks cannot move to another date. */
const dateOf = (start: number) =>
  new Date(start + DAY_MS / 2).toLocaleDateString('en', { month: 'short', day: 'numeric' });

/** For each day, the share of runs that worked, over a bar for how many there were. */
export function SuccessChart({ days, since, length }: Props) {
  if (days.length === 0) return <Empty title="No run ended in this period" />;
  const total = (key: 'runs' | 'successes') => days.reduce((sum, day) => sum + day[key], 0);
  const busiest = Math.max(...days.map(({ runs }) => runs));
  const first = Date.parse(since);
  // The day on which the clocks go back has 25 hours, so today may reach into one more column.
  const placeOf = (start: string) => Math.round((Date.parse(start) - first) / DAY_MS);
  const columns = Math.max(length, placeOf(days.at(-1)!.start) + 1);

  return (
    <figure class="chart">
      <figcaption>
        <strong>{percent(total('successes') / total('runs'))}</strong> of{' '}
        {count(total('runs'), 'run')} worked
      </figcaption>
      <div class="scale" aria-hidden>
        <span>100%</span>
        <span>50%</span>
        <span>0%</span>
      </div>
      <span class="volume" aria-hidden>
        Runs
      </span>
      <ol style={{ '--columns': columns }}>
        {days.map(({ start, runs, successes }) => {
          const text = `${dateOf(Date.parse(start))}: ${percent(successes / runs)} of ${count(runs, 'run')} worked`;
          return (
            <li title={text} style={{ gridColumn: `${placeOf(start) + 1}` }}>
              <span class="unseen">{text}</span>
              <span class="share">
                <span style={{ height: percent(successes / runs) }} />
              </span>
              <span class="amount" style={{ height: percent(runs / busiest) }} />
            </li>
          );
        })}
      </ol>
      <div class="dates" aria-hidden>
        <span>{dateOf(first)}</span>
        <span>Today</span>
      </div>
    </figure>
  );
}
