import { MnemosyneException, unwrap } from 'nestjs-mnemosyne';
import type { Result } from 'nestjs-mnemosyne';
import type { Client } from './client.js';
import { ERASED_SUBJECTS, RETENTION_MS, VOLATILE_SCOPE } from './setting.js';

/** A stream can only throw its failure. */
async function streaming<T>(work: () => Promise<T>): Promise<Result<T>> {
  try {
    return { ok: true, value: await work() };
  } catch (error) {
    if (error instanceof MnemosyneException) return error.toResult();
    throw error;
  }
}

export async function prune(client: Client) {
  const ago = (windows: number) => new Date(Date.now() - windows * RETENTION_MS);
  const policy = {
    ...(client.chance(0.7) && { scope: client.scope }),
    leftoversEndedBefore: ago(1),
    executionsEndedBefore: ago(client.pick([1, 3])),
    cuesCreatedBefore: ago(client.pick([1, 3])),
    reasonletsUnusedSince: ago(1),
    batchSize: client.pick([5, 500]),
  };
  await client.call((options) => client.app.store.prune(policy, options));
}

export async function eraseSubject(client: Client) {
  const ref = { scope: client.scope, subjectId: client.pick(ERASED_SUBJECTS) };
  const at = new Date();
  if (await client.call((options) => client.app.store.eraseSubject(ref, options))) {
    client.acknowledge({ kind: 'erase', value: ref.subjectId, at });
  }
}

export async function eraseScope(client: Client) {
  const scope = (client.scope = VOLATILE_SCOPE);
  const at = new Date();
  if (await client.call((options) => client.app.store.eraseScope({ scope }, options))) {
    client.acknowledge({ kind: 'erase', at });
  }
}

export async function exportSubject(client: Client) {
  const ref = { scope: client.scope, subjectId: client.pick(ERASED_SUBJECTS) };
  const lines = await client.call((options) =>
    streaming(async () => unwrap(await client.app.store.exportSubject(ref, options)).toArray()),
  );
  for (const line of lines?.slice(1, -1) ?? []) {
    if (JSON.parse(line).subjectId !== ref.subjectId) throw new Error("exported another's record");
  }
}

/** The import checks links, logs and counters, so it fails unless the export was one snapshot. */
export async function copyScope(client: Client) {
  const { store } = client.app;
  const scope = `copy of ${client.token()}`;
  const copied = await client.call((options) =>
    streaming(async () => {
      const source = unwrap(await store.exportScope({ scope: VOLATILE_SCOPE }, options));
      return unwrap(await store.importScope({ scope, source }, options));
    }),
  );
  await client.call((options) => store.eraseScope({ scope }, options));
  if (!copied) throw new Error('the import was refused');
}
