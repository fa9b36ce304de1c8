import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { RANGES } from '../../../model/limits.js';
import type { Query } from '../api.js';
import { useQuery } from '../loading.js';
import { linkTo, VIEWS } from '../route.js';
import type { Params } from '../route.js';
import { useShell, useTitle } from '../shell.js';
import { KnownTools, ToolListField } from '../tools.js';
import { Await, Problem } from '../widgets.js';
import { Advice } from './advice.js';
import { Matches } from './matches.js';

const namesIn = (text?: string) => text?.match(/[^,\s]([^,]*[^,\s])?/g) ?? undefined;

const stepsIn = ({ steps }: Params) =>
  namesIn(steps)?.map((step) => ({ tool: step.replace(/\s*!$/, ''), failed: step.endsWith('!') }));

const queryIn = ({ question = '', top, intent, tools }: Params): Query<'recall'> => ({
  question,
  top: top ? Number(top) : undefined,
  intent,
  availableTools: namesIn(tools),
});

export function Recall() {
  const { params } = useShell().route;
  const [repeats, setRepeats] = useState(0);
  useTitle(VIEWS.recall);

  function ask(asked: Params) {
    const link = linkTo('recall', undefined, asked);
    if (link === linkTo('recall', undefined, params)) setRepeats(repeats + 1);
    else location.assign(link);
  }

  return (
    <section class="page recall" aria-labelledby="heading">
      <h2 id="heading">What would an agent recall?</h2>
      <p class="muted">Asking records nothing, and changes no ranking.</p>
      <KnownTools>
        <RecallForm key={JSON.stringify(params)} asked={params} onAsk={ask} />
      </KnownTools>
      {params.question && <Answer key={repeats} asked={params} />}
    </section>
  );
}

function RecallForm({ asked, onAsk }: { asked: Params; onAsk: (asked: Params) => void }) {
  const [steps, setSteps] = useState(asked.steps ?? '');
  const [tools, setTools] = useState(asked.tools ?? '');
  const [hint, setHint] = useState('');
  const question = useRef<HTMLInputElement>(null);
  const options = useRef<HTMLDetailsElement>(null);
  useLayoutEffect(() => question.current?.focus(), []);

  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    const fields = [...new FormData(event.target as HTMLFormElement)];
    const params = Object.fromEntries(
      fields.map(([name, text]) => [name, (text as string).trim()]),
    );
    setHint(params.question ? '' : 'Type a request first.');
    if (params.question) onAsk(params);
  }

  // A browser cannot point at an invalid field that is folded away.
  const unfold = () => (options.current!.open = true);
  const filters = [asked.intent && 'intent', asked.tools && 'tools'].filter(Boolean);

  return (
    <form onSubmit={onSubmit}>
      <div class="fields">
        <label>
          Request
          <input
            name="question"
            ref={question}
            required
            autocomplete="off"
            dir="auto"
            defaultValue={asked.question}
          />
        </label>
        <button class="primary">Recall</button>
      </div>
      <div class="fields">
        <ToolListField
          label="Tools called so far, with commas, and a ! after any that failed"
          name="steps"
          placeholder="None"
          value={steps}
          onInput={setSteps}
          optional
        />
      </div>
      <Problem message={hint} />
      <details ref={options}>
        <summary>
          Options{' '}
          {filters.length > 0 && (
            <span class="badge changed">Filtered by {filters.join(' and ')}</span>
          )}
        </summary>
        <div class="fields">
          <label>
            Matches
            <input
              name="top"
              type="number"
              {...RANGES.top}
              placeholder="3"
              defaultValue={asked.top}
              onInvalid={unfold}
            />
          </label>
          <label>
            Intent
            <input name="intent" defaultValue={asked.intent} />
          </label>
          <ToolListField
            label="Available tools, with commas"
            name="tools"
            placeholder="All"
            value={tools}
            onInput={setTools}
            optional
          />
        </div>
      </details>
    </form>
  );
}

function Answer({ asked }: { asked: Params }) {
  const recalled = useQuery('recall', { ...queryIn(asked), steps: stepsIn(asked) }, { once: true });
  return (
    <Await loaded={recalled}>
      {(answer) => (
        <>
          <Advice {...answer.advice} />
          <Matches {...answer} />
        </>
      )}
    </Await>
  );
}
