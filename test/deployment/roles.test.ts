import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { asAdministrator } from '../support/database.js';
import { expectEverythingToWork } from '../support/every-call.js';
import { capture, graphOf, newScope, vectorOf } from '../support/fixtures.js';
import { describeWith, useServer, withUrl } from '../support/own-server.js';
import { failure } from '../support/results.js';
import { documented } from './documented-sql.js';

describeWith('MNEMOSYNE_TEST_PG_BIN', 'roles that are no superuser', () => {
  const own = useServer();
  const bootAs = (username, url) => own.boot(withUrl(url, { username }));

  beforeAll(async () => {
    for (const role of ['app_owner', 'app_user', 'mnemosyne']) {
      await asAdministrator(`CREATE ROLE ${role} LOGIN`, own.server.url);
    }
  });

  async function newDatabase(setUp = '') {
    const url = await own.newDatabase();
    const statements = `REVOKE TEMPORARY ON DATABASE app_db FROM PUBLIC; ${setUp}`;
    await asAdministrator(statements.replaceAll('app_db', new URL(url).pathname.slice(1)), url);
    return url;
  }

  /** Follows the docs, with pgvector in `schema`. */
  async function deploy(schema = 'public', setUp = '') {
    const url = await newDatabase(`${setUp}; ${documented('GRANT CREATE')}`);
    const owner = await bootAs('app_owner', url);
    unwrap(await owner.migrator.migrate());
    await asAdministrator(documented('GRANT USAGE').replace('public', schema), url);
    return { url, owner, user: await bootAs('app_user', url) };
  }

  it('migrate and run with only the documented grants', async () => {
    const { user } = await deploy();

    await expect(user.dataSource.query('CREATE TEMPORARY TABLE t ()')).rejects.toThrow('denied');
    await expectEverythingToWork(user);
    expect(unwrap(await user.migrator.migrate()).applied).toEqual([]);
  });

  it('work with pgvector off the search path, and with decoys first on it', async () => {
    const trap = `LANGUAGE plpgsql AS 'BEGIN RAISE $$the search path was used$$; END'`;
    const { user } = await deploy(
      '"Vector Types"',
      `CREATE SCHEMA "Vector Types";
       CREATE EXTENSION vector SCHEMA "Vector Types";
       CREATE SCHEMA decoys;
       GRANT USAGE ON SCHEMA "Vector Types", decoys TO app_owner;
       GRANT USAGE ON SCHEMA decoys TO app_user;
       CREATE TYPE decoys.vector AS ();
       CREATE TABLE decoys.settings ();
       CREATE TABLE decoys.pg_extension ();
       CREATE FUNCTION decoys.gen_random_uuid() RETURNS uuid ${trap};
       CREATE FUNCTION decoys.current_setting(text) RETURNS text ${trap};
       CREATE FUNCTION decoys.hashtextextended(text, bigint) RETURNS bigint ${trap};
       CREATE FUNCTION decoys.equal(text, text) RETURNS boolean ${trap};
       CREATE OPERATOR decoys.= (LEFTARG = text, RIGHTARG = text, FUNCTION = decoys.equal);
       ALTER DATABASE app_db SET search_path = decoys, pg_catalog`,
    );

    await expect(user.dataSource.query(`SELECT 'a'::text = 'a'`)).rejects.toThrow('search path');
    await expectEverythingToWork(user);
  });

  it.each([
    ['CREATE privilege', 'app_owner', 'CREATE EXTENSION vector'],
    ['superuser run CREATE EXTENSION', 'app_owner', 'GRANT CREATE ON DATABASE app_db TO app_owner'],
    ['ALTER ROLE mnemosyne SET search_path', 'mnemosyne', documented('GRANT CREATE')],
  ])('are told by migrate what is missing: %s', async (remedy, role, setUp) => {
    const { migrator } = await bootAs(role, await newDatabase(setUp));

    expect(await migrator.migrate()).toEqual(failure('Validation', remedy));
    expect(unwrap(await migrator.status()).schemaVersion).toBe(0);
  });

  it("cannot upgrade a schema that is another role's", async () => {
    const url = await newDatabase(documented('GRANT CREATE'));
    unwrap(await (await bootAs('app_owner', url)).migrator.migrate({ to: 1 }));
    await asAdministrator(documented('GRANT USAGE'), url);

    expect(await (await bootAs('app_user', url)).migrator.migrate()).toEqual(
      failure('Validation', 'the role that owns'),
    );
  });

  it('restore a dump, and get the same answers from it', async () => {
    const { url, user } = await deploy();
    const scope = newScope();
    const inputs = Array.from({ length: 400 }, (_, i) =>
      capture(scope, { question: `q${i}`, graph: graphOf(`t${i % 90}`), idempotencyKey: `k${i}` }),
    );
    const answersOf = async ({ store }) => [
      (await store.rememberMany(inputs)).map(unwrap),
      unwrap(await store.search({ scope, embedding: vectorOf('q7'), limit: 20 })),
      await text(unwrap(await store.exportScope({ scope }))),
    ];
    const answers = await answersOf(user);

    const dump = join(own.server.folder, 'app.dump');
    await own.server.run('pg_dump', '--format=custom', `--file=${dump}`, url);
    const copy = withUrl(await newDatabase(documented('GRANT CREATE')), { username: 'app_owner' });
    const flags = documented('pg_restore').match(/--no-\w+/g)!;
    await own.server.run('pg_restore', ...flags, `--dbname=${copy}`, dump);
    const restored = await own.boot(copy);

    expect(await answersOf(restored)).toEqual(answers);
    await expectEverythingToWork(restored);
  });

  describe('under the documented row-level security', () => {
    let user;
    beforeAll(async () => {
      const deployment = await deploy();
      user = deployment.user;
      await deployment.owner.dataSource.query(documented('ROW LEVEL SECURITY'));
      unwrap(await deployment.owner.store.remember(capture('other')));
    });

    const asTenant = (tenant, work) =>
      user.dataSource.transaction(async (manager) => {
        await manager.query(`SELECT set_config('app.tenant', $1, true)`, [tenant]);
        return work({ manager });
      });

    it("do everything in the tenant's scope", () =>
      asTenant('acme', (options) => expectEverythingToWork(user, 'acme', options)));

    it('can neither read nor write another', async () => {
      const query = { scope: 'other', embedding: vectorOf('a'), limit: 5 };
      const searching = async (options) => unwrap(await user.store.search(query, options));

      expect(await asTenant('other', searching)).toHaveLength(1);
      expect(await asTenant('acme', searching)).toEqual([]);
      await expect(
        asTenant('acme', (options) => user.store.remember(capture('other'), options)),
      ).rejects.toThrow('row-level security');
    });
  });
});
