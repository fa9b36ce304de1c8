import { MnemosyneException, unwrap } from 'nestjs-mnemosyne';
import type { Result } from 'nestjs-mnemosyne';
import { someRun } from './capture.operations.js';
import type { Client } from './client.js';
import { someLeaver } from './conversation.js';
import { RIVAL_DEFINITIONS } from './invariants.js';
import { CHILDREN, ERASED_SUBJECTS, RETENTION_MS, VOLATILE_SCOPE } from './setting.js';

/** A stream can only throw its failure. */
async function streaming<T>(work: () => Promise<T>): Promise<Result<T>> {
  try {
    return { ok: true, value: await work() };
  } catch (error) {
    if (error instanceof MnemosyneException) return error.toResult();
    throw error;
  }
}

/** Only every fourth era prunes the `LEARNING_SCOPE`, or all scopes at once. */
export async function prune(client: Client) {
  const mayPruneAny = client.era % 4 === 0;
  const scope = mayPruneAny ? client.scope : client.pick(CHILDREN);
  const ago = (windows: number) => new Date(Date.now() - windows * RETENTION_MS);
  const policy = {
    ...((!mayPruneAny || client.chance(0.2)) && { scope }),
    leftoversEndedBefore: ago(1),
    executionsEndedBefore: ago(client.pick([1, 3])),
    cuesCreatedBefore: ago(client.pick([1, 3])),
    reasonletsUnusedSince: ago(1),
    batchSize: client.pick([5, 500]),
  };
  await client.call((options) => client.app.store.prune(policy, options));
}

export async function eraseSubject(client: Client) {
  const subjectId = client.chance(0.6) ? someLeaver(client) : client.pick(ERASED_SUBJECTS);
  const ref = { scope: client.scope, subjectId };
  const at = new Date();
  if (await client.call((options) => client.app.store.eraseSubject(ref, options))) {
    client.acknowledge({ kind: 'erase', subject: subjectId, at });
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

function copy(client: Client, from: string, scope: string) {
  const { store } = client.app;
  return client.call((options) =>
    streaming(async () => {
      const source = unwrap(await store.exportScope({ scope: from }, options));
      return unwrap(await store.importScope({ scope, source }, options));
    }),
  );
}

/** The import checks links, logs and counters, so it fails unless the export was one snapshot. */
export async function copyScope(client: Client, from = VOLATILE_SCOPE) {
  const scope = `copy of ${client.token()}`;
  const copied = await copy(client, from, scope);
  await client.call((options) => client.app.store.eraseScope({ scope }, options));
  if (!copied) throw new Error('the import was refused');
}

/** Imports a later export into a copy, while the copy takes runs, reviews and an erase. */
export async function mergeScope(client: Client) {
  const { store, dataSource } = client.app;
  const scope = `copy of ${client.token()}`;
  await copy(client, VOLATILE_SCOPE, scope);
  const page = await client.call((options) => store.list({ scope, limit: 4 }, options));

  async function change(reasonletId: string) {
    const run = { ...someRun(client), scope, reasonletId };
    await client.call((options) => store.recordExecution(run, options));
    const decision = client.pick(['approve', 'retire'] as const);
    await client.call((options) => store[decision]({ scope, reasonletId }, options));
  }
  const subjectId = client.pick(ERASED_SUBJECTS);
  const erasedAfter = new Date();
  const [, erased] = await Promise.all([
    copy(client, VOLATILE_SCOPE, scope),
    client.call((options) => store.eraseSubject({ scope, subjectId }, options)),
    ...(page?.items ?? []).map(({ reasonlet }) => change(reasonlet.id)),
  ]);

  // These fail only while the server is down.
  const rivals = await dataSource
    .query(`${RIVAL_DEFINITIONS} AND scope = $1`, [scope])
    .catch(() => []);
  const earlierRuns = await dataSource
    .query(
      'SELECT FROM mnemosyne.executions WHERE (scope, subject_id) = ($1, $2) AND started_at < $3',
      [scope, subjectId, erasedAfter],
    )
    .catch(() => []);
  await copyScope(client, scope);
  await client.call((options) => store.eraseScope({ scope }, options));
  if (rivals.length > 0) throw new Error('left a definition with two active versions');
  if (erased && earlierRuns.length > 0) throw new Error('brought back an erased run');
}
