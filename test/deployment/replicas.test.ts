import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import { asAdministrator } from '../support/database.js';
import { capture, newScope, vectorOf, wordEmbedder } from '../support/fixtures.js';
import { until } from '../support/locks.js';
import { describeWith, useServer, withUrl } from '../support/own-server.js';
import { failure } from '../support/results.js';

describeWith('MNEMOSYNE_TEST_PG_BIN', 'with a streaming standby', () => {
  const own = useServer();
  const embedder = wordEmbedder();
  let standby, standbyUrl, app;

  const search = async (store, scope, options = {}) =>
    unwrap<unknown[]>(await store.search({ scope, embedding: vectorOf('a'), limit: 5 }, options));
  const onStandby = async (call) => (await asAdministrator(`SELECT ${call} AS a`, standbyUrl))[0].a;

  beforeAll(async () => {
    const { url } = await own.migratedApp();
    standby = await own.server.standby();
    standbyUrl = withUrl(url, { port: standby.port });
    const replication = { master: { url }, slaves: [{ url: standbyUrl }] };
    app = await own.boot(undefined, { searchReplicas: true, embedder }, { replication });
  });
  afterAll(() => standby?.destroy());

  it('searches there although the model cannot be pinned there', async () => {
    expect(await search(app.store, newScope())).toEqual([]);
    expect(unwrap(await app.migrator.status())).toMatchObject({ model: null });
  });

  it('sends only searches there, and only those outside a transaction', async () => {
    const { store, memory, dataSource } = app;
    const scope = newScope();
    const { embedding: _, ...run } = capture(scope);
    const recall = async () => unwrap(await memory.recall({ scope, question: run.question }));
    const storeWith = async (options) => (await boot(dataSource, options)).store;
    await onStandby('pg_wal_replay_pause()');
    await until(async () => (await onStandby('pg_get_wal_replay_pause_state()')) === 'paused');
    const receipt = unwrap<object>(await memory.remember(run));

    expect(await search(store, scope)).toEqual([]);
    expect(await recall()).toEqual([]);
    const currentManager = () => dataSource.manager;
    expect(await search(await storeWith({ searchReplicas: true, currentManager }), scope)).toEqual(
      [],
    );

    expect((await store.get({ scope, ...receipt })).ok).toBe(true);
    expect(await search(await storeWith({}), scope)).toHaveLength(1);
    expect(await search(store, scope, { manager: dataSource.manager })).toHaveLength(1);
    expect(
      await dataSource.transaction((manager) => search(store, scope, { manager })),
    ).toHaveLength(1);

    await onStandby('pg_wal_replay_resume()');
    await until(async () => (await search(store, scope)).length > 0);
    expect(await recall()).toHaveLength(1);
  });

  it('answers Unavailable to a write that reaches it, and works once it is promoted', async () => {
    const { store, migrator } = await own.boot(standbyUrl);
    const refused = await store.remember(capture('acme'));

    expect(refused).toEqual(failure('Unavailable', 'read-only'));
    expect(refused).toMatchObject({ error: { detail: { sqlState: '25006' } } });
    expect(await store.eraseScope({ scope: 'acme' })).toEqual(failure('Unavailable', 'read-only'));
    expect(unwrap(await migrator.status()).ready).toBe(true);

    await onStandby('pg_promote()');
    expect((await store.remember(capture('acme'))).ok).toBe(true);
  });
});
