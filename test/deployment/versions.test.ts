import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { asAdministrator } from '../support/database.js';
import { expectEverythingToWork } from '../support/every-call.js';
import { describeWith, useServer, withUrl } from '../support/own-server.js';
import { failure } from '../support/results.js';

describeWith('MNEMOSYNE_TEST_PG17_BIN', 'PostgreSQL 17 with pgvector 0.8.0', () => {
  const own = useServer('MNEMOSYNE_TEST_PG17_BIN');

  it('works', async () => {
    const app = await own.migratedApp();

    expect(unwrap(await app.migrator.status()).pgvectorVersion).toBe('0.8.0');
    await expectEverythingToWork(app);
  });
});

describeWith('MNEMOSYNE_TEST_PG16_BIN', 'PostgreSQL 16 with pgvector 0.7.4', () => {
  const own = useServer('MNEMOSYNE_TEST_PG16_BIN');

  it.each(['SELECT', 'CREATE EXTENSION vector'])(
    'is refused by version after %s',
    async (setUp) => {
      const { migrator, dataSource } = await own.boot(await own.newDatabase());
      await dataSource.query(setUp);

      expect(await migrator.migrate()).toEqual(failure('Validation', /0\.8\.0.*found 0\.7\.4/));
      expect(unwrap(await migrator.status()).schemaVersion).toBe(0);
    },
  );
});

describeWith('MNEMOSYNE_TEST_PG_BIN', 'an unfit server', () => {
  const own = useServer('MNEMOSYNE_TEST_PG_BIN', { allow_system_table_mods: 'on' });

  async function migrateAfter(setUp) {
    const url = await own.newDatabase();
    await asAdministrator(setUp, url);
    return (await own.boot(url)).migrator.migrate();
  }

  // The binaries are shared, so these two change what one database's catalog says of them.

  it('is told to install pgvector', async () => {
    const hidePgvector = `
      ALTER VIEW pg_available_extensions RENAME TO all_extensions;
      CREATE VIEW pg_catalog.pg_available_extensions AS
        SELECT * FROM all_extensions WHERE name <> 'vector'`;

    expect(await migrateAfter(hidePgvector)).toEqual(failure('Validation', 'install pgvector'));
  });

  it('is told that PostgreSQL 14 is too old', async () => {
    const claimVersion14 = `
      ALTER FUNCTION current_setting(text) RENAME TO true_setting;
      CREATE FUNCTION pg_catalog.current_setting(name text) RETURNS text RETURN CASE name
        WHEN 'server_version' THEN '14.9' WHEN 'server_version_num' THEN '140009'
        ELSE true_setting(name) END`;

    expect(await migrateAfter(claimVersion14)).toEqual(failure('Validation', /15 .*found 14\.9/));
  });

  it('is told that its encoding cannot hold all text', async () => {
    await asAdministrator('CREATE DATABASE old TEMPLATE template0 ENCODING LATIN1', own.server.url);
    const { migrator } = await own.boot(withUrl(own.server.url, { pathname: '/old' }));

    expect(await migrator.migrate()).toEqual(failure('Validation', /UTF8.*LATIN1/));
  });
});
