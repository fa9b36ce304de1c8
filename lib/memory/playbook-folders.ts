import type * as z from 'zod';
import { MnemosyneException, unwrap } from '../model/result.js';
import { readFolder } from '../playbook/files/read-folder.js';
import { writeFolder } from '../playbook/files/write-folder.js';
import type { CallOptions } from '../store/call-options.js';
import type { ApplyReport } from '../store/playbook.types.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';
import type { Embeddings } from './embeddings.js';
import type { applyInput, pullInput } from './memory.schemas.js';
import type { PullReport } from './memory.types.js';

export async function pullFolder(
  store: ReasonletStore,
  { scope, folder, force = false }: z.output<typeof pullInput>,
  options?: CallOptions,
): Promise<PullReport> {
  const playbook = unwrap(await store.readPlaybook({ scope }, options));
  const { procedures, lessons, rules } = playbook;
  // A misspelt scope must not empty the folder.
  if (procedures.length + lessons.length + rules.length === 0) {
    const message = "scope: has no definitions, people's lessons or rules to pull";
    throw new MnemosyneException('NotFound', message);
  }
  return writeFolder(folder, playbook, force);
}

/** Embeds only the questions of what changes, and before the transaction begins. */
export async function applyFolder(
  store: ReasonletStore,
  embedder: Embeddings,
  { folder, ...input }: z.output<typeof applyInput>,
  options?: CallOptions,
): Promise<ApplyReport> {
  const playbook = await readFolder(folder);
  const planned = unwrap(await store.applyPlaybook({ ...input, playbook, dryRun: true }, options));
  if (input.dryRun) return planned;

  const keys = new Set(
    planned.changes.flatMap(({ kind, name }) => (kind === 'procedure' ? name : [])),
  );
  const questions = playbook.procedures.flatMap(({ key, questions }) =>
    keys.has(key) ? questions : [],
  );
  const embeddings = new Map<string, Float32Array>();
  await embedder.addMissing(questions, embeddings, options?.signal);
  const expected = input.expected ?? planned.changes;
  return unwrap(await store.applyPlaybook({ ...input, playbook, embeddings, expected }, options));
}
