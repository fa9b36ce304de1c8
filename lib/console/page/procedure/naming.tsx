import { useState } from 'preact/hooks';
import { LIMITS } from '../../../model/limits.js';
import { call, readExact } from '../api.js';
import { ifStale } from '../change.js';
import { Dialog } from '../dialog.js';
import { Failure } from '../failure.js';
import { TextField } from '../fields.js';
import type { FieldProps } from '../fields.js';
import { linesIn } from '../format.js';
import type { Version } from './lineage.js';

interface Props {
  procedure: Version;
  onClose: () => void;
}

export function RenameDialog({ procedure, onClose }: Props) {
  // The page may load again while the dialog is open.
  const [seen, setSeen] = useState(procedure);
  const [typed, setTyped] = useState(procedure.name);
  const name = typed.trim();

  async function showTheirs() {
    const latest = await call('get', { reasonletId: seen.id });
    if (latest.name === name) return;
    setSeen(latest);
    throw new Failure(
      `Someone else renamed this procedure to “${latest.name}”. To replace that with your name, rename it again.`,
    );
  }

  async function rename() {
    const expected = { name: readExact(seen.exactName) as string };
    await call('rename', { reasonletId: seen.id, name, expected }).catch(ifStale(showTheirs));
    return `Renamed: ${name}`;
  }

  return (
    <Dialog title="Rename this procedure" action="Rename" submit={rename} onClose={onClose}>
      <TextField label="Name" value={typed} onInput={setTyped} />
      <p class="muted">All its versions take the name. Agents see it too.</p>
    </Dialog>
  );
}

export function AdoptDialog({ procedure, onClose }: Props) {
  const [name, setName] = useState(procedure.name);
  const [key, setKey] = useState('');
  const [requests, setRequests] = useState('');

  async function adopt() {
    const reasonletId = procedure.id;
    const definition = { name: name.trim(), key: key.trim(), questions: linesIn(requests) };
    await call('adopt', { reasonletId, ...definition }).catch(
      ifStale(async (refusal) => {
        const { definitionKey } = await call('get', { reasonletId });
        if (definitionKey !== definition.key) throw refusal;
      }),
    );
    return `Adopted: ${definition.name}`;
  }

  return (
    <Dialog title="Adopt as a definition" action="Adopt" submit={adopt} onClose={onClose}>
      <p>
        Agents will be offered version {procedure.version} and no other, and runs that depart from
        it will wait for review. It will no longer be pruned, or erased with the person whose run it
        came from, so check that its steps hold nobody’s data. After that, it can be edited.
      </p>
      <TextField label="Name" value={name} onInput={setName} />
      <TextField label="Key, by which your code can redefine it" value={key} onInput={setKey} />
      <RequestsField value={requests} onInput={setRequests} />
    </Dialog>
  );
}

export function RequestsField(props: Pick<FieldProps, 'value' | 'onInput'>) {
  const { length } = linesIn(props.value);
  const most = LIMITS.definitionQuestions;
  return (
    <TextField
      label="Requests that ask for it, one on each line, in your own words"
      rows={4}
      limit={Infinity}
      problem={length > most ? `These are ${length} requests. Keep at most ${most}.` : undefined}
      {...props}
    />
  );
}
