import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { migrateMnemosyne, unwrap } from 'nestjs-mnemosyne';
import { bootAgent, gate, play, proceduresIn } from '../agent/agent-app.js';
import { documented } from '../deployment/documented-sql.js';
import { asAdministrator, createDatabase, describeOnServer } from '../support/database.js';
import { DIMENSIONS, newScope } from '../support/fixtures.js';
import { describeWith, useServer, withUrl } from '../support/own-server.js';
import { REFUND } from './support.js';

const STEPS = ['find_order', 'check_policy', 'refund'];
const parentScope = (scope) => (scope === 'company' ? undefined : 'company');

async function expectToInherit(app) {
  const scope = newScope();
  for (const instructions of ['Smile.', 'Frown.']) {
    unwrap(await app.memory.define({ scope: 'company', ...REFUND, instructions }));
    expect((await play(app, { scope }, STEPS)).prompt).toContain(instructions);
  }
  expect(await proceduresIn(app, scope)).toMatchObject([{ runs: 2 }]);
  expect(await proceduresIn(app, 'company')).toMatchObject([{ runs: 0 }]);
  expect(app.logs).toEqual([]);
}

describeOnServer('a parent in another database', () => {
  let company, tenants;
  const apps = [];

  beforeAll(async () => {
    [company, tenants] = [await createDatabase(), await createDatabase()];
    for (const { dataSource } of [company, tenants]) {
      await migrateMnemosyne(dataSource, { dimensions: DIMENSIONS });
    }
  });
  afterAll(async () => {
    for (const { module } of apps) await module.close();
    await Promise.all([company.drop(), tenants.drop()]);
  });

  async function bootWith(beforeParent = async () => undefined) {
    const withTenant = async (scope, work) => {
      if (scope === 'company') await beforeParent();
      return work((scope === 'company' ? company : tenants).dataSource.manager);
    };
    apps.push(await bootAgent(tenants.dataSource, {}, { withTenant, parentScope }));
    return apps.at(-1);
  }

  it('passes on its playbook and each change', async () => expectToInherit(await bootWith()));

  it("leaves the tenant's own memory and the last playbook while it is down", async () => {
    let isDown = true;
    const app = await bootWith(async () => {
      if (isDown) throw new Error('postgres://user:secret@host is down');
    });
    const [scope, question] = [newScope(), 'track this parcel'];
    await play(app, { scope }, ['track_parcel'], { question });
    expect((await play(app, { scope }, ['track_parcel'], { question })).prompt).toContain(
      'track_parcel',
    );
    expect(app.logs).toEqual([expect.stringMatching(/^A parent scope cannot be read(?!.*secret)/)]);

    isDown = false;
    unwrap(await app.memory.define({ scope: 'company', ...REFUND }));
    expect((await play(app, { scope }, STEPS)).prompt).toContain(REFUND.instructions);
    isDown = true;
    expect((await play(app, { scope }, STEPS)).prompt).toContain(REFUND.instructions);
  });

  it('is asked only once while it hangs', async () => {
    const answer = gate();
    let asked = 0;
    const app = await bootWith(() => (asked++, answer.opened));
    const recall = () => app.memory.recall({ scope: newScope(), question: REFUND.questions[0] });

    expect([await recall(), await recall(), await recall()].map(unwrap)).toEqual([[], [], []]);
    expect(asked).toBe(1);
    answer.open();
  });
});

describeWith('MNEMOSYNE_TEST_PG_BIN', 'a parent under the documented row-level security', () => {
  const own = useServer();

  it('passes on its playbook and each change', async () => {
    const owner = await own.migratedApp();
    await asAdministrator('CREATE ROLE app_owner; CREATE ROLE app_user LOGIN', owner.url);
    await owner.dataSource.query(documented('GRANT USAGE'));
    await owner.dataSource.query(documented('ROW LEVEL SECURITY'));
    const { dataSource } = await own.boot(withUrl(owner.url, { username: 'app_user' }));
    const withTenant = (scope, work) =>
      dataSource.transaction(async (manager) => {
        await manager.query(`SELECT set_config('app.tenant', $1, true)`, [scope]);
        return work(manager);
      });
    const app = await bootAgent(dataSource, {}, { withTenant, parentScope });

    await expectToInherit(app);
    await app.module.close();
  });
});
