import { useState } from 'preact/hooks';
import { call, readExact } from '../api.js';
import { Dialog, requireText, TextField } from '../dialog.js';
import type { Version } from './lineage.js';

interface Props {
  procedure: Version;
  onClose: () => void;
}

export function RenameDialog({ procedure, onClose }: Props) {
  // The page may load again while the dialog is open.
  const [seen] = useState(procedure);

  async function rename(form: FormData) {
    const name = requireText(form, 'name');
    const expected = { name: readExact(seen.exactName) as string };
    await call('rename', { reasonletId: seen.id, name, expected });
    return `Renamed: ${name}`;
  }

  return (
    <Dialog title="Rename this procedure" action="Rename" submit={rename} onClose={onClose}>
      <TextField label="Name" name="name" value={seen.name} />
      <p class="muted">All its versions take the name. Agents see it too.</p>
    </Dialog>
  );
}

export function AdoptDialog({ procedure, onClose }: Props) {
  async function adopt(form: FormData) {
    const name = requireText(form, 'name');
    const key = requireText(form, 'key');
    const questions = requireText(form, 'questions').split(/\s*\n\s*/);
    await call('adopt', { reasonletId: procedure.id, name, key, questions });
    return `Adopted: ${name}`;
  }

  return (
    <Dialog title="Adopt as a definition" action="Adopt" submit={adopt} onClose={onClose}>
      <p>
        Agents will be offered version {procedure.version} and no other, and runs that depart from
        it will wait for review. It will no longer be pruned, or erased with the person whose run it
        came from, so check that its steps hold nobody’s data.
      </p>
      <TextField label="Name" name="name" value={procedure.name} />
      <TextField label="Key, by which your code can redefine it" name="key" />
      <label>
        Requests that ask for it, one on each line, in your own words
        <textarea name="questions" rows={3} required dir="auto" />
      </label>
    </Dialog>
  );
}
