import { beforeAll, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { documented } from '../deployment/documented-sql.js';
import { boot } from '../support/app.js';
import { asAdministrator, connect } from '../support/database.js';
import { expectEverythingToWork } from '../support/every-call.js';
import { capture, DIMENSIONS, newScope, wordEmbedder } from '../support/fixtures.js';
import { soon, tenant } from '../support/lifecycle.js';
import { describeWith, useServer, withUrl } from '../support/own-server.js';
import { failure } from '../support/results.js';
import { expectAgentToLearn } from './support.js';

describeWith('MNEMOSYNE_TEST_PG_BIN', 'withTenant under the documented row-level security', () => {
  const own = useServer();
  let owner, plain, app;

  const withTenant = (scope, work) =>
    plain.dataSource.transaction(async (manager) => {
      await manager.query(`SELECT set_config('app.tenant', $1, true)`, [scope]);
      return work(manager);
    });

  beforeAll(async () => {
    owner = await own.migratedApp();
    await asAdministrator('CREATE ROLE app_owner; CREATE ROLE app_user LOGIN', owner.url);
    await owner.dataSource.query(documented('GRANT USAGE'));
    await owner.dataSource.query(documented('ROW LEVEL SECURITY'));
    plain = await own.boot(withUrl(owner.url, { username: 'app_user' }));
    app = await boot(plain.dataSource, { withTenant });
  });

  it('serves every kind of call', () => expectEverythingToWork(app));

  it('serves an agent and its background captures', () =>
    expectAgentToLearn(plain.dataSource, { withTenant }, newScope()));

  it('copies an export of one tenant into another', async () => {
    const [from, to] = [tenant(app), tenant(app)];
    await from.remember('refund');
    const source = unwrap(await app.store.exportScope({ scope: from.scope }));

    expect(unwrap(await app.store.importScope({ scope: to.scope, source })).reasonlets).toBe(1);
  });

  it('prunes every scope that scopes() gives, and refuses to guess them', async () => {
    const tenants = [tenant(app), tenant(app)];
    for (const each of tenants) await each.remember('refund');
    const scopes = async () => tenants.map(({ scope }) => scope);
    const { store } = await boot(plain.dataSource, { withTenant, scopes });
    const policy = { executionsEndedBefore: soon() };

    expect(await plain.store.prune(policy)).toEqual(failure('Unsupported', 'row-level security'));
    expect(await app.store.prune(policy)).toEqual(failure('Unsupported', 'scopes option'));
    expect(unwrap(await store.prune({ ...policy, dryRun: true })).executions).toBe(2);
    expect(unwrap(await store.prune(policy)).executions).toBe(2);
    expect(await tenants[1].records('execution')).toEqual([]);
  });

  it.each([
    ['eraseSubject', { subjectId: 'ada' }],
    ['eraseScope', {}],
  ])('refuses %s in a transaction that cannot see the scope', async (method, subject) => {
    const erasing = withTenant(newScope(), (manager) =>
      app.store[method]({ scope: newScope(), ...subject }, { manager }),
    );

    await expect(erasing).rejects.toThrow('row-level security');
  });

  it('joins the ambient transaction, also when that holds the last connection', async () => {
    const dataSource = await connect(withUrl(owner.url, { username: 'app_user' }), { poolSize: 1 });
    const asTenant = (scope, work) =>
      dataSource.transaction(async (manager) => {
        await manager.query(`SELECT set_config('app.tenant', $1, true)`, [scope]);
        return work(manager);
      });
    let ambient;
    const acme = tenant(
      await boot(dataSource, { withTenant: asTenant, currentManager: () => ambient }),
    );
    await acme.remember('kept');

    const rolledBack = asTenant(acme.scope, async (manager) => {
      ambient = manager;
      await acme.remember('undone');
      throw new Error('roll back');
    });
    await expect(rolledBack).rejects.toThrow('roll back');
    ambient = undefined;

    expect(await acme.records('reasonlet')).toMatchObject([{ name: 'kept' }]);
    await dataSource.destroy();
  });

  it('refuses maintenance that would take hidden rows for absent ones', async () => {
    unwrap(await app.store.remember(capture(newScope())));
    const { migrator } = plain;
    const move = { embedder: wordEmbedder(DIMENSIONS, 'next'), dimensions: DIMENSIONS };
    const refused = failure('Validation', 'connect as the owner');

    expect(await migrator.reembed(move)).toEqual(refused);
    expect(await migrator.listDrift()).toEqual(refused);
    expect(await migrator.recount()).toEqual(refused);
    expect(unwrap(await migrator.diagnose())).toContainEqual(
      expect.objectContaining({ check: 'counters', severity: 'warning' }),
    );
    expect(unwrap(await app.migrator.status()).ready).toBe(true);
  });

  it('refuses to export on another connection than the one that names the tenant', async () => {
    const { scope, remember } = tenant(app);
    await remember('refund');
    const runner = plain.dataSource.createQueryRunner();
    await runner.query(`SELECT set_config('app.tenant', $1, false)`, [scope]);
    const stream = unwrap(await app.store.exportScope({ scope }, { manager: runner.manager }));

    await expect(stream.toArray()).rejects.toThrow('needs a transaction');
    await runner.query('RESET app.tenant');
    await runner.release();
  });
});
