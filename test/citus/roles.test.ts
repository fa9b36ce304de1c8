import { randomUUID } from 'node:crypto';
import { afterAll, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import pg from 'pg';
import { documented } from '../deployment/documented-sql.js';
import { boot } from '../support/app.js';
import { asAdministrator, connect, createDatabase, nodeUrls } from '../support/database.js';
import { expectEverythingToWork } from '../support/every-call.js';
import { capture, newScope, wordEmbedder } from '../support/fixtures.js';
import { onNode } from './support.js';

/** A copy of the template still names that as the database whose grants Citus passes on. */
const OWN_DATABASE = `
  UPDATE pg_dist_object SET objid = (SELECT oid FROM pg_database WHERE datname = current_database())
  WHERE classid = 'pg_database'::regclass`;

const suffix = randomUUID().slice(0, 8);
const ROLES = [`app_owner_${suffix}`, `app_user_${suffix}`];
const database = await createDatabase();
const opened = [];

afterAll(async () => {
  for (const { module, dataSource } of opened) {
    await module.close();
    await dataSource.destroy();
  }
  await database.drop();
  await asAdministrator(`DROP ROLE IF EXISTS ${ROLES}`, nodeUrls[0]);
});

const run = (statements) =>
  asAdministrator(
    statements
      .replaceAll(/app_(owner|user)/g, `$&_${suffix}`)
      .replaceAll('app_db', new URL(database.url).pathname.slice(1)),
    database.url,
  );

async function bootAs(username, optionsFor = () => ({})) {
  const dataSource = await connect(Object.assign(new URL(database.url), { username }).href);
  opened.push({ dataSource, ...(await boot(dataSource, optionsFor(dataSource))) });
  return opened.at(-1);
}

it('works for roles that are no superuser, and under row-level security', async () => {
  await run('CREATE ROLE app_owner LOGIN; CREATE ROLE app_user LOGIN');
  for (const node of nodeUrls) await asAdministrator(OWN_DATABASE, onNode(database, node));
  await run(documented('GRANT CREATE'));
  unwrap(await (await bootAs(ROLES[0])).migrator.migrate());
  await run(documented('GRANT USAGE'));
  await run(documented('ENABLE ROW LEVEL SECURITY'));

  const [scope, other] = [newScope(), newScope()];
  let tenantOf = (asked) => asked;
  const user = await bootAs(ROLES[1], (dataSource) => ({
    embedder: wordEmbedder(),
    scopes: () => [scope],
    withTenant: (asked, work) =>
      dataSource.transaction('READ COMMITTED', async (manager) => {
        await manager.query(`
          SET LOCAL citus.propagate_set_commands = local;
          SET LOCAL app.tenant = ${pg.escapeLiteral(tenantOf(asked))}`);
        return work(manager);
      }),
  }));

  await expectEverythingToWork(user, scope);
  unwrap(await user.store.remember(capture(other)));
  tenantOf = () => scope;
  expect(unwrap(await user.store.list({ scope: other })).items).toEqual([]);
  await expect(user.store.eraseScope({ scope: other })).rejects.toThrow('row-level security');
});
