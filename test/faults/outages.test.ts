import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { everyCall } from '../support/every-call.js';
import { capture, newScope } from '../support/fixtures.js';
import { blockedBackends, holdOpen, lockCounters, untilBlocked } from '../support/locks.js';
import { describeWith, useServer, withUrl } from '../support/own-server.js';
import { startProxy } from '../support/proxy.js';
import { failure } from '../support/results.js';

describeWith('MNEMOSYNE_TEST_PG_BIN', 'an app with one connection, through a proxy', () => {
  const own = useServer();
  const scope = newScope();
  const UNAVAILABLE = failure('Unavailable');
  let proxy, direct, app;

  const bootThroughProxy = (options = {}) =>
    own.boot(withUrl(direct.url, { port: proxy.port }), options, { poolSize: 1 });
  const remember = (changes = {}, options = {}) =>
    app.store.remember(capture(scope, changes), options);
  const countedRuns = async () =>
    unwrap<{ items }>(await app.store.list({ scope })).items.map(({ metrics }) => metrics.runs);

  beforeEach(async () => {
    direct = await own.migratedApp();
    proxy = await startProxy(own.server.port);
    app = await bootThroughProxy();
  });
  afterEach(() => proxy.close());

  async function killBlockedBackend() {
    await untilBlocked(direct.dataSource);
    const [pid] = await blockedBackends(direct.dataSource);
    await direct.dataSource.query('SELECT pg_terminate_backend($1)', [pid]);
  }

  it('makes one round trip for each call but an erase', async () => {
    const receipt = unwrap<object>(await remember());
    const trips = {};
    for (const { name, send } of everyCall(receipt).filter(
      (call) => !call.name.includes('erase'),
    )) {
      proxy.roundTrips = 0;
      await send(app, { scope });
      trips[name] = proxy.roundTrips;
      // The answer to a failure may come in two packets.
      await app.dataSource.query('SELECT');
    }

    expect(Object.entries(trips).filter(([, count]) => count !== 1)).toEqual([]);
  });

  it('recovers at once from a backend that is killed during a call', async () => {
    const lock = await lockCounters(direct.dataSource);
    const [result] = await Promise.all([remember(), killBlockedBackend()]);
    await lock.rollback();

    expect(result).toMatchObject({ error: { code: 'Unavailable', detail: { sqlState: '57P01' } } });
    unwrap(await remember());
    expect(await countedRuns()).toEqual([1]);
  });

  it('answers Unavailable to each call of a transaction whose backend is killed', async () => {
    const lock = await lockCounters(direct.dataSource);
    const { manager } = app.dataSource.createQueryRunner();
    await manager.queryRunner.startTransaction();
    const calls = [remember({}, { manager }), remember({}, { manager })];
    await killBlockedBackend();
    await lock.rollback();

    expect(await Promise.all(calls)).toEqual([UNAVAILABLE, UNAVAILABLE]);
    expect(await remember({}, { manager })).toEqual(UNAVAILABLE);
    expect(await countedRuns()).toEqual([]);
  });

  it.each(['stop', 'kill'])('loses nothing to a %s of the server, and recovers', async (end) => {
    unwrap(await remember());
    await own.server[end]();
    const results = [await remember(), await remember(), await app.migrator.migrate()];
    await own.server.start();

    expect(results).toEqual([UNAVAILABLE, UNAVAILABLE, UNAVAILABLE]);
    expect(await countedRuns()).toEqual([1]);
  });

  it('gives up on an exhausted pool, and leaks no connection', async () => {
    const impatient = await bootThroughProxy({ timeouts: { databaseMs: 1000 } });
    const busy = await holdOpen(impatient.dataSource, () => undefined);
    const results = await Promise.all([1, 2].map(() => impatient.store.remember(capture(scope))));
    await busy.commit();

    expect(results).toEqual(Array(2).fill(failure('Unavailable', 'no database connection')));
    expect(await impatient.dataSource.query('SELECT FROM mnemosyne.executions')).toEqual([]);
  });

  it('gives up on a connection that goes silent, and replaces it', async () => {
    const impatient = await bootThroughProxy({ timeouts: { databaseMs: 200 } });
    proxy.silent = true;
    expect(await impatient.store.list({ scope })).toEqual(failure('Unavailable', 'no answer'));

    proxy.silent = false;
    expect(await impatient.dataSource.query('SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  it('repeats a cancel request that had no effect', async () => {
    const lock = await lockCounters(direct.dataSource);
    const controller = new AbortController();
    const call = remember({}, { signal: controller.signal });
    await untilBlocked(direct.dataSource);
    proxy.loseNextConnection = true;
    controller.abort();

    await expect(call).rejects.toBe(controller.signal.reason);
    expect(await blockedBackends(direct.dataSource)).toEqual([]);
    await lock.rollback();
  });

  it('counts a retry once when the answer to a committed call was lost', async () => {
    proxy.loseNextAnswer = true;
    expect(await remember({ idempotencyKey: 'ticket-1' })).toEqual(UNAVAILABLE);
    expect(await countedRuns()).toEqual([1]);

    expect(await remember({ idempotencyKey: 'ticket-1' })).toMatchObject({
      value: { kind: 'new_reasonlet' },
    });
    expect(await countedRuns()).toEqual([1]);
  });

  it('does not repeat a batch whose answer was lost', async () => {
    proxy.loseNextAnswer = true;

    expect(await app.store.rememberMany([capture(scope)])).toEqual([UNAVAILABLE]);
    expect(await countedRuns()).toEqual([1]);
  });

  it('serves many calls at once, and leaves the pool open and idle when it closes', async () => {
    const calls = Array.from({ length: 20 }, () => remember());
    await app.module.close();
    (await Promise.all(calls)).map(unwrap);

    expect(app.dataSource.driver.master).toMatchObject({ totalCount: 1, idleCount: 1 });
    expect(await countedRuns()).toEqual([20]);
  });
});
