import type { Ranked } from '../../protocol.js';
import type { Wire } from '../api.js';
import { signed } from '../format.js';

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

/** The score as a sum of whole points, folded away. What adds nothing is left out. */
export function Score({ score, evidence }: Wire<Ranked>) {
  const { total, fit, contrast, reliability, wordForWord } = score;
  const parts: [string, number][] = [
    ['Likeness to the requests that it knows', fit],
    [contrast > 0 ? 'Stands out from other procedures' : 'Overlap with other procedures', contrast],
    ['Bonus for knowing this very request', wordForWord],
    [
      evidence.unconfirmed ? 'Risk, as only one person has run it' : 'Risk, by its record',
      reliability,
    ],
  ];
  const sum = Math.round(total * 100);
  const points = roundToTotal(
    parts.map(([, part]) => part * 100),
    sum,
  );
  return (
    <details>
      <summary>How it is scored</summary>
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
      <p class="muted">
        Likeness runs from 0 for an unrelated request to 100 for the same. The other lines can take
        a score past either end. It serves only to put the procedures in order.
      </p>
    </details>
  );
}
