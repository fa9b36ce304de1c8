import { LIMITS } from '../../../model/limits.js';
import { TextField } from '../fields.js';
import { ToolField } from '../tools.js';
import { waysOf, withoutStep } from './draft.js';
import type { DraftStep, Way } from './draft.js';

interface Props {
  steps: DraftStep[];
  onChange: (steps: DraftStep[]) => void;
}

/** Moves the focus, once the change that it follows is on show. */
const focusLater = (selector: string) =>
  requestAnimationFrame(() => document.querySelector<HTMLElement>(selector)?.focus());

export function StepList({ steps, onChange }: Props) {
  const reached = new Set(steps.flatMap((_, index) => waysOf(steps, index).map(({ to }) => to)));

  function add() {
    const key = Math.max(-1, ...steps.map((step) => step.key)) + 1;
    onChange([...steps, { key, tool: '', name: '' }]);
    focusLater(`#step-${key} input`);
  }

  return (
    <section aria-labelledby="steps-title">
      <h3 id="steps-title">Steps</h3>
      {steps.map(({ key }, index) => (
        <Step key={key} {...{ steps, index, onChange }} isCutOff={index > 0 && !reached.has(key)} />
      ))}
      {steps.length < LIMITS.graphNodes && (
        <button id="add-step" type="button" onClick={add}>
          Add a step
        </button>
      )}
    </section>
  );
}

function Step({ steps, index, onChange, isCutOff }: Props & { index: number; isCutOff: boolean }) {
  const step = steps[index]!;
  const change = (fields: Partial<DraftStep>) =>
    onChange(steps.with(index, { ...step, ...fields }));

  function moveTo(place: number) {
    onChange(steps.with(index, steps[place]!).with(place, step));
    focusLater(`#step-${step.key} .buttons button`);
  }
  function remove() {
    onChange(withoutStep(steps, index));
    focusLater('#add-step');
  }

  return (
    <div
      id={`step-${step.key}`}
      class="frame draft-step"
      role="group"
      aria-label={`Step ${index + 1}`}
    >
      <header>
        <h4>Step {index + 1}</h4>
        <div class="buttons">
          {index > 0 && (
            <button type="button" onClick={() => moveTo(index - 1)}>
              Move up
            </button>
          )}
          {index < steps.length - 1 && (
            <button type="button" onClick={() => moveTo(index + 1)}>
              Move down
            </button>
          )}
          <button type="button" class="danger" onClick={remove}>
            Remove
          </button>
        </div>
      </header>
      {isCutOff && <p class="caution">No step leads here.</p>}
      <div class="pair">
        <ToolField
          label="Tool, if any"
          value={step.tool}
          onInput={(tool) => change({ tool })}
          optional
        />
        <TextField
          label="What it is for"
          value={step.name}
          onInput={(name) => change({ name })}
          limit={LIMITS.textCharacters}
          optional={step.tool.trim() !== '' || (step.node !== undefined && !step.node.tool)}
        />
      </div>
      <Ways {...{ steps, index }} onChange={(ways) => change({ ways })} />
    </div>
  );
}

function Ways(props: { steps: DraftStep[]; index: number; onChange: (ways?: Way[]) => void }) {
  const { steps, index, onChange } = props;
  const { ways } = steps[index]!;
  const newWay = { condition: '', to: (steps[index + 1] ?? steps[0]!).key };
  const choices = { on: undefined, end: [], branch: [newWay] };
  const isLast = index === steps.length - 1;

  return (
    <>
      <label class="choice">
        Then
        <select
          value={!ways ? 'on' : ways.length === 0 ? 'end' : 'branch'}
          onChange={(event) => onChange(choices[event.currentTarget.value as keyof typeof choices])}
        >
          <option value="on">
            {isLast ? 'go on to any step added below' : 'go on to the step below'}
          </option>
          <option value="end">stop</option>
          <option value="branch">choose by a condition</option>
        </select>
      </label>
      {ways?.map((way, place) => (
        <div class="way" role="group" aria-label={`Way ${place + 1}`}>
          <TextField
            label="If"
            placeholder="Always"
            value={way.condition}
            onInput={(condition) => onChange(ways.with(place, { ...way, condition }))}
            limit={LIMITS.textCharacters}
            optional
          />
          <label>
            Go to
            <select
              value={way.to}
              onChange={({ currentTarget }) =>
                onChange(ways.with(place, { ...way, to: Number(currentTarget.value) }))
              }
            >
              {steps.map(({ key, tool, name }, index) => (
                <option value={key}>
                  {index + 1}. {tool || name}
                </option>
              ))}
            </select>
          </label>
          <button type="button" onClick={() => onChange(ways.toSpliced(place, 1))}>
            Drop
          </button>
        </div>
      ))}
      {ways && ways.length > 0 && (
        <button type="button" onClick={() => onChange([...ways, newWay])}>
          Add a condition
        </button>
      )}
    </>
  );
}
