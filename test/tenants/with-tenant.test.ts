import { expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { itOnServer } from '../support/database.js';
import { capture, newScope, wordEmbedder } from '../support/fixtures.js';
import { soon, tenant } from '../support/lifecycle.js';
import { until } from '../support/locks.js';
import { failure } from '../support/results.js';

const app = useApp();
const inTransaction = (_, work) => app.dataSource.transaction(work);
const bootWith = (withTenant, options = {}) => boot(app.dataSource, { withTenant, ...options });

it('is never open while a model works', async () => {
  let open = 0;
  const seen: number[] = [];
  const noting = (work) => (input) => (seen.push(open), work(input));
  const { model, embed } = wordEmbedder();
  const { memory } = await bootWith(
    (scope, work) => (open++, inTransaction(scope, work).finally(() => open--)),
    { embedder: { model, embed: noting(embed) }, evaluator: noting(() => ({ success: true })) },
  );
  const { embedding: _, ...run } = capture(newScope());
  unwrap(await memory.remember(run));
  unwrap(await memory.recall({ scope: run.scope, question: 'another question' }));

  expect(seen.length).toBeGreaterThanOrEqual(3);
  expect(new Set(seen)).toEqual(new Set([0]));
});

it('is passed over by a call with a manager, and runs for each batch of a prune', async () => {
  const withTenant = jest.fn(inTransaction);
  const { store } = await bootWith(withTenant);
  const scope = newScope();
  const { manager } = app.dataSource;
  for (let run = 0; run < 3; run++) unwrap(await store.remember(capture(scope), { manager }));
  expect(withTenant).not.toHaveBeenCalled();

  unwrap(await store.prune({ scope, executionsEndedBefore: soon(), batchSize: 2 }));
  // Two batches, and then the old markers of erases.
  expect(withTenant.mock.calls.map(([given]) => given)).toEqual([scope, scope, scope]);
});

it("reports the host's failure to commit, and stores nothing", async () => {
  const acme = tenant(app);
  const { store } = await bootWith((scope, work) =>
    inTransaction(scope, async (manager) => {
      await work(manager);
      await manager.query(`DO $$ BEGIN RAISE serialization_failure; END $$`);
    }),
  );

  expect(await store.remember(capture(acme.scope))).toEqual(failure('Conflict'));
  expect(await acme.records('execution')).toEqual([]);
});

itOnServer('answers Unavailable when its connection is lost before the commit', async () => {
  const { store } = await bootWith((scope, work) =>
    inTransaction(scope, async (manager) => {
      await work(manager);
      const [{ pid }] = await manager.query('SELECT pg_backend_pid() AS pid');
      await app.dataSource.query('SELECT pg_terminate_backend($1::integer)', [pid]);
      await until(() => manager.queryRunner.isReleased);
    }),
  );

  expect(await store.remember(capture(newScope()))).toEqual(failure('Unavailable', 'lost'));
});

it("gives the work's outcome even if the host drops it", async () => {
  const { store } = await bootWith((scope, work) =>
    inTransaction(scope, work).then(() => {}, String),
  );
  const scope = newScope();
  const { executionId } = unwrap(await store.remember(capture(scope)));

  expect(await store.get({ scope, reasonletId: executionId })).toEqual(failure('NotFound'));
});

it('gives up on a host that is too slow, and does no work for it afterwards', async () => {
  let late;
  const { store } = await bootWith((_, work) => new Promise(() => (late = work)), {
    timeouts: { databaseMs: 1 },
  });

  expect(await store.remember(capture(newScope()))).toEqual(failure('Unavailable', 'withTenant'));
  await expect(late(app.dataSource.manager)).rejects.toThrow('withTenant');
});

it.each([
  ['must call work', async () => undefined],
  ['an EntityManager', (_, work) => work(app.dataSource)],
  ['no such tenant', () => Promise.reject(new Error('no such tenant'))],
])('throws for a fault of the host: %s', async (message, withTenant) => {
  const { store } = await bootWith(withTenant);

  await expect(store.list({ scope: 'acme' })).rejects.toThrow(message);
});

it.each([['acme'], [undefined], [[{ id: 'acme' }]], [['']]])(
  'throws when scopes() gives %j',
  async (given) => {
    const { store } = await bootWith(inTransaction, { scopes: () => given });

    await expect(store.prune({ cuesCreatedBefore: soon() })).rejects.toThrow('list of scopes');
  },
);
