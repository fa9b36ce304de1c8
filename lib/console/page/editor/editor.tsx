import { useLayoutEffect, useState } from 'preact/hooks';
import { LIMITS } from '../../../model/limits.js';
import { call, conceal } from '../api.js';
import type { Answer } from '../api.js';
import { ifStale, useChange } from '../change.js';
import { Dialog } from '../dialog.js';
import { Failure } from '../failure.js';
import { TextField } from '../fields.js';
import { useQuery } from '../loading.js';
import { RequestsField } from '../procedure/naming.js';
import { linkTo } from '../route.js';
import { useTitle } from '../shell.js';
import { KnownTools } from '../tools.js';
import { Await, Heading, Problem } from '../widgets.js';
import { BLANK, toDraft, toText } from './draft.js';
import type { Draft } from './draft.js';
import { ModelText } from './model-text.js';
import { Revisions } from './revisions.js';
import { StepList } from './step-list.js';
import { useUnsaved } from './unsaved.js';

/** A key that can also name a playbook's folder. */
const keyFor = (name: string) =>
  (
    name
      .toLowerCase()
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .slice(0, 64)
      .match(/[a-z\d]+/g) ?? []
  ).join('-');

interface Unsaved extends Draft {
  /** Of the definition from which the work started. */
  etag?: string;
  /** Of a new one, once it no longer follows the name. */
  key?: string;
}

/** Edits the definition of which `reasonletId` is a version, or writes a new one. */
export function Editor({ reasonletId }: { reasonletId?: string }) {
  useTitle(reasonletId ? 'Edit a procedure' : 'New procedure');
  return (
    <div class="page editor">
      <KnownTools>{reasonletId ? <Existing reasonletId={reasonletId} /> : <Form />}</KnownTools>
    </div>
  );
}

function Existing({ reasonletId }: { reasonletId: string }) {
  return (
    <Await loaded={useQuery('definition', { reasonletId })}>
      {(stored) => <Form {...{ stored, reasonletId }} />}
    </Await>
  );
}

function Form({ stored, reasonletId }: { stored?: Answer<'definition'>; reasonletId?: string }) {
  const [unsaved, setUnsaved] = useUnsaved<Unsaved>(stored?.key ?? '');
  const draft: Unsaved =
    unsaved ?? (stored ? { ...toDraft(stored.current), etag: stored.etag } : BLANK);
  const change = (fields: Partial<Unsaved>) => setUnsaved({ ...draft, ...fields });
  const text = toText(draft);
  const key = stored?.key ?? draft.key ?? keyFor(draft.name);

  const { run, busy } = useChange();
  const [problem, setProblem] = useState('');
  const [savedId, setSavedId] = useState<string>();

  async function tellOfTheirs(): Promise<never> {
    if (!reasonletId) throw new Failure('Another procedure has this key. Choose a different one.');
    change({ etag: (await call('definition', { reasonletId })).etag });
    throw new Failure(
      'This procedure has changed since you began, so your text is not saved yet. It will wait here if you go back to look. Saving again replaces the other text, which stays in the history.',
    );
  }

  async function save() {
    if (draft.steps.length === 0 && !text.instructions) {
      throw new Failure('Write instructions, or add a step.');
    }
    const input = conceal({ ...text, key: key.trim(), replaces: draft.etag });
    await call('saveDefinition', input).then(
      ({ reasonletId }) => setSavedId(reasonletId),
      ifStale(tellOfTheirs),
    );
    setUnsaved(undefined);
    return `Saved and in force: ${text.name}`;
  }

  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    setProblem('');
    const form = event.currentTarget as HTMLFormElement;
    function showInForm(message: string) {
      setProblem(message);
      return form.isConnected;
    }
    run({ title: `Saving ${text.name}`, make: save, showInForm });
  }

  // Not if the person has gone elsewhere meanwhile.
  useLayoutEffect(() => {
    if (savedId) location.replace(linkTo('procedures', savedId));
  }, [savedId]);

  return (
    <article aria-labelledby="heading">
      <header>
        <div>
          <Heading>{stored ? 'Edit this procedure' : 'Write a procedure'}</Heading>
          <p class="muted">
            Agents are told it as soon as you save, in anyone’s conversation, so leave out anything
            personal.
          </p>
        </div>
        <a href={linkTo('procedures', reasonletId)}>Back to the {stored ? 'procedure' : 'list'}</a>
      </header>
      <div class="columns">
        <form id="definition" onSubmit={onSubmit} onKeyDown={ignoreEnter} inert={busy}>
          <TextField label="Name" value={draft.name} onInput={(name) => change({ name })} />
          {!stored && (
            <TextField
              label="Key, which never changes"
              value={key}
              onInput={(key) => change({ key })}
            />
          )}
          <RequestsField value={draft.requests} onInput={(requests) => change({ requests })} />
          <TextField
            label="Instructions, as you would give them to a new colleague"
            rows={8}
            limit={LIMITS.instructionCharacters}
            value={draft.instructions}
            onInput={(instructions) => change({ instructions })}
            optional
          />
          <StepList steps={draft.steps} onChange={(steps) => change({ steps })} />
        </form>
        <aside>
          <section aria-labelledby="text-title">
            <h3 id="text-title">What the model is told</h3>
            <ModelText text={text} />
          </section>
          <Problem message={problem} />
          <div class="buttons">
            <button form="definition" class="primary" aria-disabled={busy}>
              Save and put in force
            </button>
            {unsaved && <Discard onDiscard={() => setUnsaved(undefined)} />}
          </div>
          <Revisions
            revisions={stored?.revisions ?? []}
            onChoose={(text) => change(toDraft(text))}
          />
        </aside>
      </div>
    </article>
  );
}

/** Enter picks a suggestion, and must not put half an edit in force. */
function ignoreEnter(event: KeyboardEvent) {
  if (event.key === 'Enter' && event.target instanceof HTMLInputElement) event.preventDefault();
}

function Discard({ onDiscard }: { onDiscard: () => void }) {
  const [asking, setAsking] = useState(false);
  function discard() {
    onDiscard();
    return Promise.resolve('Changes discarded');
  }
  return (
    <>
      <button onClick={() => setAsking(true)}>Discard unsaved changes…</button>
      {asking && (
        <Dialog
          title="Discard your changes"
          action="Discard"
          danger
          submit={discard}
          onClose={() => setAsking(false)}
        >
          <p>What you have typed since the last save will be gone.</p>
        </Dialog>
      )}
    </>
  );
}
