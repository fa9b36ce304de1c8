import type {
  Figure,
  Impact,
  ImpactComparison,
  ImpactGroup,
} from '../../../model/impact/impact.types.js';
import type { Interval } from '../../../model/impact/intervals.js';
import type { Wire } from '../api.js';
import { count, duration, percent, signed } from '../format.js';

type Format = (value: number) => string;

const decimal: Format = (value) => value.toFixed(1);
const points: Format = (share) => decimal(share * 100);

const FIGURES: Record<Figure, { label: string; format: Format; difference?: Format }> = {
  successRate: { label: 'Worked', format: percent, difference: points },
  modelCalls: { label: 'Model calls', format: decimal },
  toolCalls: { label: 'Tool calls', format: decimal },
  prefetchedCalls: { label: 'Made by memory', format: decimal },
  heldCalls: { label: 'Held by a check', format: (value) => value.toFixed(2) },
  toolErrors: { label: 'Tool errors', format: (value) => value.toFixed(2) },
  tokens: { label: 'Tokens', format: (value) => Math.round(value).toLocaleString('en') },
  durationMs: { label: 'Time', format: duration },
};

/** How a run with less of a figure, and with more, is described. */
const CHANGES: [Figure, less: string, more: string][] = [
  ['modelCalls', 'needs fewer model calls', 'needs more model calls'],
  ['toolErrors', 'meets fewer tool errors', 'meets more tool errors'],
  ['toolCalls', 'makes fewer tool calls', 'makes more tool calls'],
  ['tokens', 'uses fewer tokens', 'uses more tokens'],
  ['durationMs', 'takes less time', 'takes more time'],
];

const RUN_COUNTS: [string, (group: ImpactGroup) => number][] = [
  ['Runs', ({ runs }) => runs],
  ['Ended by an error', ({ errored }) => errored],
  ['Others without a verdict', ({ unjudged }) => unjudged],
];

const withRange = ({ estimate, low, high }: Interval, format: Format) =>
  `${signed(estimate, format)} (${signed(low, format)} to ${signed(high, format)})`;

const weekOf = (start: string) =>
  `Week of ${new Date(start).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' })}`;

export function ImpactReport(impact: Wire<Impact>) {
  const { summary, difference, weeks, withMemory, without, notCompared } = impact;
  const compared = withMemory.runs + without.runs;
  const shadow = notCompared.without.advice;
  const rows: [string, ImpactComparison][] = [
    ['Whole period', impact],
    ...weeks.map((week): [string, ImpactComparison] => [weekOf(week.start), week]),
  ];

  return (
    <div class="impact">
      <p class="name">{summary}</p>
      <ClearDifferences {...impact} />
      {compared > 0 ? (
        <p class="muted">
          This compares only the {count(compared, 'run')} that agents made under a holdout:{' '}
          {withMemory.runs.toLocaleString('en')} with what memory learned, and{' '}
          {without.runs.toLocaleString('en')} drawn at random to go without. “Success over time”
          counts all other runs too, so its rate can differ.
        </p>
      ) : (
        <p class="muted">
          To measure it, withhold learned advice from a random tenth of the runs:{' '}
          <code>{'AgentMemoryModule.register({ holdout: 0.1 })'}</code>
        </p>
      )}
      {shadow.given > 0 && (
        <p>
          In shadow mode, the model called the tool that memory would have advised in{' '}
          {percent(shadow.followed / shadow.given)} of {count(shadow.given, 'call')}.
        </p>
      )}
      {difference.successRate && (
        <>
          <Intervals rows={weeks.length > 1 ? rows : rows.slice(0, 1)} />
          <Groups {...impact} />
        </>
      )}
    </div>
  );
}

/** The figures beside success whose interval leaves out no change, in words. */
function ClearDifferences({ withMemory, without, difference }: ImpactComparison) {
  const sentences = CHANGES.flatMap(([figure, less, more]) => {
    const { low = 0, high = 0 } = difference[figure] ?? {};
    if (low <= 0 && high >= 0) return [];
    const [mean, baseline] = [withMemory, without].map((group) =>
      FIGURES[figure].format(group[figure]!),
    );
    if (mean === baseline) return [];
    return `With memory, a run ${high < 0 ? less : more}: ${mean} on average, against ${baseline} without.`;
  });
  if (sentences.length === 0) return null;
  return (
    <ul class="name">
      {sentences.map((sentence) => (
        <li>{sentence}</li>
      ))}
    </ul>
  );
}

/** Each row's change in the success rate, on one scale with no change in the middle. */
function Intervals({ rows }: { rows: [string, ImpactComparison][] }) {
  const ends = rows.flatMap(([, { difference }]) => [
    difference.successRate?.low ?? 0,
    difference.successRate?.high ?? 0,
  ]);
  const reach = Math.max(0.05, ...ends.map(Math.abs));
  const at = (value: number) => `${50 + (50 * value) / reach}%`;

  return (
    <figure class="intervals">
      <figcaption class="muted">
        Change in the success rate with memory, in points, with a 95% interval that holds however
        often you look, and whatever became of the runs without a verdict. The upright line is no
        change.
      </figcaption>
      {rows.map(
        ([
          label,
          {
            verdict,
            difference: { successRate: change },
          },
        ]) => (
          <p class={verdict}>
            <span>{label}</span>
            <span class="track">
              {change && (
                <>
                  <span class="range" style={{ left: at(change.low), right: at(-change.high) }} />
                  <span class="estimate" style={{ left: at(change.estimate) }} />
                </>
              )}
            </span>
            <span>{change ? withRange(change, points) : 'Too few runs'}</span>
          </p>
        ),
      )}
    </figure>
  );
}

function Groups({ withMemory, without, difference }: ImpactComparison) {
  // A figure that is zero in both groups belongs to something that these agents do not use.
  const figures = (Object.keys(FIGURES) as Figure[]).filter(
    (figure) => figure === 'successRate' || withMemory[figure] || without[figure],
  );
  return (
    <table>
      <thead>
        <tr>
          <th>For a judged run</th>
          <th>With memory</th>
          <th>Without</th>
          <th class="minor">Difference</th>
        </tr>
      </thead>
      <tbody>
        {figures.map((figure) => {
          const { label, format, difference: formatDifference = format } = FIGURES[figure];
          return (
            <tr>
              <th scope="row">{label}</th>
              {[withMemory[figure], without[figure]].map((mean) => (
                <td>{mean === null ? '–' : format(mean)}</td>
              ))}
              <td class="minor">
                {difference[figure] ? withRange(difference[figure], formatDifference) : '–'}
              </td>
            </tr>
          );
        })}
        {RUN_COUNTS.map(([label, countOf]) => (
          <tr class="muted">
            <td>{label}</td>
            {[withMemory, without].map((group) => (
              <td>{countOf(group).toLocaleString('en')}</td>
            ))}
            <td class="minor" />
          </tr>
        ))}
      </tbody>
    </table>
  );
}
