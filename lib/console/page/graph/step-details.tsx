import type { Json } from '../../../model/json.js';
import { commonSubsequence } from '../../common-subsequence.js';
import type { Overlay } from '../../protocol.js';
import { titleOf } from '../format.js';

const FIELDS = { name: 'Name', type: 'Type', tool: 'Tool', properties: 'Properties' } as const;

function Change({ change }: { change?: string }) {
  return change ? <span class={`badge ${change}`}>{change}</span> : null;
}

const textOf = (value?: Json) =>
  typeof value === 'object' ? JSON.stringify(value, null, 2) : value?.toString();

/** Marks the lines that differ. A comma does not count, since a new last line adds one above it. */
function LineDiff(props: { before?: string; now?: string }) {
  const [before, now] = [props.before?.split('\n') ?? [], props.now?.split('\n') ?? []];
  const contentOf = (line: string) => line.replace(/^( +.*),$/, '$1');
  const kept = commonSubsequence(before.map(contentOf), now.map(contentOf));
  const stops: typeof kept = [...kept, [before.length, now.length]];

  return stops.map(([i, j], index) => {
    const [lastI, lastJ] = stops[index - 1] ?? [-1, -1];
    return (
      <>
        {i > lastI + 1 && <del>{before.slice(lastI + 1, i).join('\n')}</del>}
        {j > lastJ + 1 && <ins>{now.slice(lastJ + 1, j).join('\n')}</ins>}
        {j < now.length && <span class="kept">{now[j]}</span>}
      </>
    );
  });
}

/** A value, with what it was if that differs. */
export function Field(props: { label: string; now?: Json; before?: Json }) {
  const [now, before] = [textOf(props.now), textOf(props.before)];
  if (now === undefined && before === undefined) return null;
  return (
    <div>
      <dt>{props.label}</dt>
      <dd>{now === before ? now : <LineDiff before={before} now={now} />}</dd>
    </div>
  );
}

interface Props {
  overlay: Overlay;
  index: number;
  /** Makes buttons of the next steps. */
  onFollow?: (index: number) => void;
}

export function StepDetails({ overlay, index, onFollow }: Props) {
  const title = (index: number) => <bdi>{titleOf(overlay.steps[index]!)}</bdi>;
  const step = overlay.steps[index]!;
  const outgoing = overlay.links.filter((link) => link.from === index);
  return (
    <>
      <h4>
        {title(index)} <Change change={step.change} />
      </h4>
      <dl class="stored">
        <Field label="Id" now={step.id} before={step.id} />
        {(Object.keys(FIELDS) as (keyof typeof FIELDS)[]).map((field) => (
          <Field label={FIELDS[field]} now={step[field]} before={(step.before ?? step)[field]} />
        ))}
        {outgoing.length > 0 && (
          <div>
            <dt>Next</dt>
            {outgoing.map(({ to, condition, change }) => (
              <dd class="next">
                {onFollow ? <button onClick={() => onFollow(to)}>{title(to)}</button> : title(to)}
                {condition && (
                  <span class="muted">
                    {' '}
                    if <bdi>{condition}</bdi>
                  </span>
                )}{' '}
                <Change change={change} />
              </dd>
            ))}
          </div>
        )}
      </dl>
    </>
  );
}
