import type { Json } from '../../../../model/json.js';
import type { Overlay } from '../../protocol.js';
import { titleOf } from '../format.js';

const FIELDS = { name: 'Name', type: 'Type', tool: 'Tool', properties: 'Properties' } as const;

function Change({ change }: { change?: string }) {
  return change ? <span class={`badge ${change}`}>{change}</span> : null;
}

const textOf = (value?: Json) =>
  typeof value === 'object' ? JSON.stringify(value, null, 2) : value;

/** A value, under what it was if that differs. */
export function Field(props: { label: string; now?: Json; before?: Json }) {
  const [now, before] = [textOf(props.now), textOf(props.before)];
  if (now === undefined && before === undefined) return null;
  return (
    <div>
      <dt>{props.label}</dt>
      {now === before ? (
        <dd>{now}</dd>
      ) : (
        <dd>
          {before !== undefined && <del>{before}</del>}
          {now !== undefined && <ins>{now}</ins>}
        </dd>
      )}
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
