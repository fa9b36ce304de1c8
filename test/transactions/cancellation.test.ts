import { beforeAll, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { connect, describeOnServer, itUnlessCitus } from '../support/database.js';
import { capture, newScope } from '../support/fixtures.js';
import { blockedBackends, holdOpen, lockCounters, untilBlocked } from '../support/locks.js';
import { failure } from '../support/results.js';

const app = useApp();
const reason = new Error('the client went away');
const listed = async (scope) => unwrap(await app.store.list({ scope })).items;

it('throws the reason of a signal that is already aborted, and stores nothing', async () => {
  const scope = newScope();
  const signal = AbortSignal.abort(reason);

  await expect(app.store.remember(capture(scope), { signal })).rejects.toBe(reason);
  await expect(app.store.rememberMany([capture(scope)], { signal })).rejects.toBe(reason);
  await expect(app.migrator.migrate({}, { signal })).rejects.toBe(reason);
  expect(await listed(scope)).toEqual([]);
});

describeOnServer('a query under way', () => {
  beforeAll(() => app.dataSource.query('CREATE TABLE orders (id integer)'));

  async function abortWhenBlocked(call) {
    const controller = new AbortController();
    const thrown = call(controller.signal).catch((error) => error);
    await untilBlocked(app.dataSource);
    controller.abort(reason);
    return thrown;
  }

  it('is stopped on the server by its signal', async () => {
    const scope = newScope();
    const lock = await lockCounters(app.dataSource);
    const thrown = await abortWhenBlocked((signal) =>
      app.store.remember(capture(scope), { signal }),
    );
    const stillRunning = await blockedBackends(app.dataSource);
    await lock.rollback();

    expect(thrown).toBe(reason);
    expect(stillRunning).toEqual([]);
    expect(await listed(scope)).toEqual([]);
  });

  it('is stopped on the server by the time-out', async () => {
    const { store } = await boot(app.dataSource, { timeouts: { databaseMs: 500 } });
    const lock = await lockCounters(app.dataSource);
    const result = await store.remember(capture(newScope()));
    const stillRunning = await blockedBackends(app.dataSource);
    await lock.rollback();

    expect(result).toEqual(failure('Unavailable', 'within 500 ms'));
    expect(stillRunning).toEqual([]);
  });

  itUnlessCitus("leaves the caller's transaction usable", async () => {
    const scope = newScope();
    const lock = await lockCounters(app.dataSource);
    await app.dataSource.transaction(async (manager) => {
      const thrown = await abortWhenBlocked((signal) =>
        app.store.remember(capture(scope), { signal, manager }),
      );
      await lock.rollback();

      expect(thrown).toBe(reason);
      unwrap(await app.store.remember(capture(scope), { manager }));
    });

    expect(await listed(scope)).toMatchObject([{ metrics: { runs: 1 } }]);
  });

  it("is spared when it is the host's, and the aborted call only waits behind it", async () => {
    const lock = await holdOpen(app.dataSource, (manager) => manager.query('LOCK TABLE orders'));
    await app.dataSource.transaction(async (manager) => {
      const hostQuery = manager.query('SELECT * FROM orders');
      const thrown = await abortWhenBlocked((signal) =>
        app.store.list({ scope: newScope() }, { signal, manager }),
      );
      await lock.rollback();

      expect(thrown).toBe(reason);
      expect(await hostQuery).toEqual([]);
    });
  });
});

describeOnServer('a call that waits for a pool connection', () => {
  it('throws when aborted, and leaks none', async () => {
    const single = await connect(app.url, { poolSize: 1 });
    const { store } = await boot(single);
    const busy = await holdOpen(single, () => undefined);
    const controller = new AbortController();
    const waiting = store.list({ scope: 'acme' }, { signal: controller.signal });
    controller.abort(reason);

    await expect(waiting).rejects.toBe(reason);
    await busy.commit();
    expect(unwrap(await store.list({ scope: 'acme' }))).toEqual({ items: [] });
    await single.destroy();
  });
});
