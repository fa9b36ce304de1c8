import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { expectEverythingToWork } from '../support/every-call.js';
import { capture, newScope, vectorOf } from '../support/fixtures.js';
import { by, tenant } from '../support/lifecycle.js';
import { holdOpen, untilBlocked } from '../support/locks.js';
import { failure } from '../support/results.js';
import { moveToOtherWorker, useAppOnEachNode } from './support.js';

const app = useApp();
const apps = useAppOnEachNode(app);

const NODES = [0, 1, 2];

it.each(NODES)('serves every call at node %d', (node) => expectEverythingToWork(apps[node]));

it('sends a call to one worker, as one statement', async () => {
  const scope = newScope();
  const runner = app.dataSource.createQueryRunner();
  const sent = [];
  (await runner.connect()).on('notice', ({ message }) => sent.push(message));
  await runner.query('SET citus.log_remote_commands = on');
  const { manager } = runner;

  unwrap(await app.store.remember(capture(scope), { manager }));
  const query = { scope, embedding: vectorOf(1), limit: 5 };
  const hits = unwrap(await app.store.search(query, { manager }));
  await runner.query('RESET citus.log_remote_commands');
  await runner.release();

  expect(hits).toHaveLength(1);
  expect(sent).toEqual([
    expect.stringMatching(/^issuing SELECT mnemosyne.remember\(/),
    expect.stringMatching(/^issuing SELECT mnemosyne.search\(/),
  ]);
});

describe.each([
  [
    'a subject',
    ({ store }, scope, options) => store.eraseSubject({ scope, subjectId: 'ada' }, options),
  ],
  ['a scope', ({ store }, scope, options) => store.eraseScope({ scope }, options)],
])('an erase of %s', (_, erase) => {
  const PAIRS = NODES.flatMap((one) => NODES.map((other) => [one, other])).filter(
    ([a, b]) => a !== b,
  );

  it.each(PAIRS)('at node %d refuses an earlier capture at node %d', async (one, other) => {
    const [scope, startedAt] = [newScope(), performance.now()];
    const erasing = await holdOpen(apps[one].dataSource, (manager) =>
      erase(apps[one], scope, { manager }),
    );
    const storing = apps[other].store.remember(capture(scope, by('ada')), { startedAt });
    await untilBlocked(app.dataSource);
    await erasing.commit();

    expect(erasing.value.ok).toBe(true);
    expect(await storing).toEqual(failure('InvalidState', 'erased'));
  });

  it.each(PAIRS)('at node %d waits for a write at node %d, and takes it', async (one, other) => {
    const scope = newScope();
    const writing = await holdOpen(apps[other].dataSource, (manager) =>
      apps[other].store.remember(capture(scope, by('ada')), { manager }),
    );
    const erasing = erase(apps[one], scope);
    await untilBlocked(app.dataSource);
    await writing.commit();

    expect(unwrap(await erasing)).toEqual({ reasonlets: 1, executions: 1 });
  });
});

it('moves no shard from under a transaction that holds its locks, though it wrote nothing', async () => {
  const acme = tenant(app);
  const run = await acme.start();
  unwrap(await app.executions.cancel(run));
  const holder = await holdOpen(app.dataSource, (manager) =>
    app.store.eraseSubject({ scope: acme.scope, subjectId: 'ada' }, { manager }),
  );
  const moving = moveToOtherWorker(app, acme.scope);
  await untilBlocked(app.dataSource);
  await holder.commit();
  await moving;

  const late = { startedAt: 0 };
  expect(await app.store.remember(capture(acme.scope, by('ada')), late)).toEqual(
    failure('InvalidState', 'erased'),
  );
  expect(await acme.records('execution')).toHaveLength(1);
});

it("answers Conflict to a write that waited for its scope's move", async () => {
  const scope = newScope();
  unwrap(await app.store.remember(capture(scope)));
  const moving = await holdOpen(app.dataSource, (dataSource) =>
    moveToOtherWorker({ dataSource }, scope),
  );
  const waiting = await holdOpen(app.dataSource, async (manager) => ({
    answer: app.store.remember(capture(scope), { manager }),
  }));
  await untilBlocked(app.dataSource);
  await moving.commit();

  expect(await waiting.value.answer.finally(waiting.rollback)).toEqual(failure('Conflict'));
  unwrap(await app.store.remember(capture(scope)));
});

it('answers Unavailable when its connection to the worker ends before the commit', async () => {
  const { store } = await boot(app.dataSource, {
    withTenant: (_, work) =>
      app.dataSource.transaction(async (manager) => {
        await work(manager);
        await app.dataSource.query(`
          SELECT run_command_on_workers($$
            SELECT count(pg_terminate_backend(pid, 60000)) FROM pg_stat_activity
            WHERE (datname, state) = (current_database(), 'idle in transaction')$$)`);
      }),
  });
  const scope = newScope();

  expect(await store.remember(capture(scope))).toEqual(failure('Unavailable'));
  expect(unwrap(await app.store.list({ scope })).items).toEqual([]);
});

it('refuses a call that reaches a worker which has lost the scope', async () => {
  const scope = newScope();
  const answers = await Promise.all(
    apps.map(({ dataSource }) =>
      dataSource.query('SELECT mnemosyne.require_own_shard($1, true)', [scope]).then(
        () => 'served',
        ({ code }) => code,
      ),
    ),
  );
  expect(answers.sort()).toEqual(['40001', '40001', 'served']);
});

it.each(['REPEATABLE READ', 'SERIALIZABLE'])(
  'reads under %s, but refuses to write',
  async (level) => {
    const scope = newScope();
    unwrap(await app.store.remember(capture(scope)));

    await app.dataSource.transaction(level, async (manager) => {
      expect(await app.store.remember(capture(scope), { manager })).toEqual(
        failure('Unsupported', 'READ COMMITTED'),
      );
      expect(unwrap(await app.store.list({ scope }, { manager })).items).toHaveLength(1);
    });
  },
);

it("fails the host's transaction at an abort, where its commit would quietly roll back", async () => {
  const scope = newScope();
  const erasing = await holdOpen(app.dataSource, (manager) =>
    app.store.eraseScope({ scope }, { manager }),
  );
  const controller = new AbortController();
  const committed = app.dataSource.transaction(async (manager) => {
    const options = { manager, signal: controller.signal };
    await app.store.remember(capture(scope), options).catch(() => undefined);
  });
  await untilBlocked(app.dataSource);
  controller.abort();

  await expect(committed.finally(erasing.rollback)).rejects.toThrow();
});

it("commits with the host's writes on other nodes, or not at all", async () => {
  const scopes = [...Array(6)].map(newScope);
  const rememberAll = (manager) =>
    Promise.all(
      scopes.map((scope) => app.store.remember(capture(scope), { manager }).then(unwrap)),
    );
  const stored = async () =>
    (await Promise.all(scopes.map((scope) => tenant(app, scope).records('execution')))).flat();

  await (await holdOpen(app.dataSource, rememberAll)).rollback();
  expect(await stored()).toEqual([]);
  await (await holdOpen(app.dataSource, rememberAll)).commit();
  expect(await stored()).toHaveLength(6);
});
