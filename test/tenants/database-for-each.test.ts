import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { migrateMnemosyne, unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import { createDatabase, describeOnServer } from '../support/database.js';
import { everyCall, expectEverythingToWork } from '../support/every-call.js';
import { capture, DIMENSIONS, wordEmbedder } from '../support/fixtures.js';
import { by, soon } from '../support/lifecycle.js';
import { failure } from '../support/results.js';
import { expectAgentToLearn } from './support.js';

describeOnServer('withTenant with a database for each tenant', () => {
  const databases = {};
  const managerOf = (scope) => databases[scope].dataSource.manager;
  const withTenant = (scope, work) => work(managerOf(scope));
  const runsIn = async (scope) =>
    (await managerOf(scope).query('SELECT FROM mnemosyne.executions')).length;
  let main, app;

  // The module's own database is never migrated, so any call that strays there fails.
  beforeAll(async () => {
    main = await createDatabase();
    app = await boot(main.dataSource, { withTenant, scopes: () => Object.keys(databases) });
    for (const scope of ['acme', 'globex']) databases[scope] = await createDatabase();
    unwrap(await app.migrator.migrate({}, { manager: managerOf('acme') }));
    await migrateMnemosyne(databases['globex'].dataSource, { dimensions: DIMENSIONS });
  });
  afterAll(() => Promise.all([main, ...Object.values(databases)].map(({ drop }) => drop())));

  async function expectEveryCallToReachAcme(app) {
    unwrap(await app.store.eraseScope({ scope: 'acme' }));
    await expectEverythingToWork(app, 'acme');
    for (const { name, send } of everyCall()) {
      const { error } = await send(app, { scope: 'acme' });
      expect([name, error?.code]).not.toEqual([name, expect.stringMatching(/^Un/)]);
    }
    unwrap(await app.store.eraseScope({ scope: 'acme' }));
  }

  it('serves every kind of call', () => expectEveryCallToReachAcme(app));

  it('serves an agent and its background captures', () =>
    expectAgentToLearn(main.dataSource, { withTenant }, 'globex'));

  it('sends each capture of a batch to its own database, and prunes them all', async () => {
    const scopes = ['acme', 'globex', 'globex'];
    (await app.store.rememberMany(scopes.map((scope) => capture(scope)))).map(unwrap);
    expect([await runsIn('acme'), await runsIn('globex')]).toEqual([1, 2]);

    expect(unwrap(await app.store.prune({ executionsEndedBefore: soon() })).executions).toBe(3);
    expect([await runsIn('acme'), await runsIn('globex')]).toEqual([0, 0]);
  });

  describe('inside an ambient transaction', () => {
    /** Gives `work` an instance whose transaction in progress is on `dataSource`, and undoes that. */
    async function inside(dataSource, work) {
      const runner = dataSource.createQueryRunner();
      await runner.startTransaction();
      const options = { withTenant, scopes: () => Object.keys(databases) };
      const instance = await boot(main.dataSource, {
        ...options,
        currentManager: () => runner.manager,
      });
      try {
        await work(instance);
      } finally {
        await runner.rollbackTransaction();
        await runner.release();
      }
    }

    it("sends every call to its scope's database", () =>
      inside(main.dataSource, expectEveryCallToReachAcme));

    it('joins it only for the scopes that live in its database', async () => {
      await inside(databases['acme'].dataSource, async ({ store }) => {
        const captures = ['acme', 'globex'].map((scope) => capture(scope, by('ada')));
        (await store.rememberMany(captures)).map(unwrap);
      });
      expect([await runsIn('acme'), await runsIn('globex')]).toEqual([0, 1]);

      await inside(databases['acme'].dataSource, async ({ store }) => {
        const due = unwrap(await store.prune({ executionsEndedBefore: soon(), dryRun: true }));
        expect(due.executions).toBe(1);
        unwrap(await store.eraseSubject({ scope: 'globex', subjectId: 'ada' }));
      });
      expect(await runsIn('globex')).toBe(0);
    });
  });

  it('prunes the other tenants when one fails, and says so', async () => {
    unwrap(await app.store.remember(capture('acme')));
    const { store } = await boot(main.dataSource, {
      withTenant: (scope, work) =>
        work(scope === 'new' ? main.dataSource.manager : managerOf(scope)),
      scopes: () => ['new', 'acme'],
    });

    expect(await store.prune({ executionsEndedBefore: soon() })).toMatchObject({
      error: { code: 'Unavailable', detail: { pruned: { executions: 1 } } },
    });
  });

  it('maintains the database that a manager names, and no other', async () => {
    const manager = managerOf('acme');
    const move = { embedder: wordEmbedder(DIMENSIONS, 'next'), dimensions: DIMENSIONS };

    expect(await app.migrator.reembed(move)).toEqual(failure('Unsupported', 'each database'));
    expect(await app.migrator.listDrift()).toEqual(failure('Unsupported', 'each database'));
    expect(unwrap(await app.migrator.reembed(move, { manager })).switched).toBe(true);
    expect(unwrap(await app.migrator.diagnose({}, { manager }))).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('"next"') }),
    );
    expect(unwrap(await app.migrator.status({ manager })).model).toBe('next');
    expect(unwrap(await app.migrator.status({ manager: managerOf('globex') })).ready).toBe(true);
    expect(unwrap(await app.migrator.status()).ready).toBe(false);
  });
});
