import * as z from 'zod';
import type { AdvisedProcedure } from '../advice/advice.types.js';
import { check } from '../model/fields.js';
import { definitionFields } from '../model/playbook.js';
import { MnemosyneException, unwrap } from '../model/result.js';
import type { MnemosyneBinding } from '../module/mnemosyne.binding.js';
import { adviceText } from './advice-text.js';
import type { Input } from './protocol.js';

const { name, graph, instructions } = definitionFields;
const previewInput = z.object({ name, graph, instructions });

/** What a model would be told of a definition that is not stored. */
export function previewOf(input: Input<'preview'>): string {
  const reasonlet = { ...check(previewInput, input), definitionKey: 'preview' };
  // The text of a definition says nothing of its score or its runs.
  const procedure = { reasonlet, evidence: { authored: true } } as AdvisedProcedure;
  return adviceText({ procedures: [procedure], next: [], lessons: [] }) ?? '';
}

export async function definitionOf({ store }: MnemosyneBinding, input: Input<'definition'>) {
  const key = unwrap(await store.get(input)).reasonlet.definitionKey;
  if (key === undefined) throw new MnemosyneException('InvalidState', 'it has no definition');
  return { key, ...unwrap(await store.getDefinition({ scope: input.scope, key })) };
}

export async function saveDefinition({ memory }: MnemosyneBinding, input: Input<'saveDefinition'>) {
  const { scope, key, name, intent, questions, instructions, graph, replaces } = input;
  const definition = { scope, key, name, intent, questions, instructions, graph };
  const { reasonletId, status } = unwrap(
    await memory.define({ ...definition, edit: { replaces } }),
  );
  if (status === 'retired') throw new MnemosyneException('InvalidState', 'graph: it was retired');
  return { reasonletId };
}
