import { expect, it } from '@jest/globals';
import { migrateMnemosyne, unwrap } from 'nestjs-mnemosyne';
import { MIGRATIONS } from '../../migrations/index.js';
import { boot, useUnmigratedApp } from '../support/app.js';
import { connect, nodeUrls } from '../support/database.js';
import { expectEverythingToWork } from '../support/every-call.js';
import { DIMENSIONS } from '../support/fixtures.js';
import { by, tenant } from '../support/lifecycle.js';
import { failure } from '../support/results.js';
import { onNode } from './support.js';

const app = useUnmigratedApp();

/** The support code distributes after `migrate()`, and not after a migration with `to`. */
const migrateOnly = async () => unwrap(await app.migrator.migrate({ to: MIGRATIONS.length }));

const citusFindings = async () =>
  unwrap(await app.migrator.diagnose()).filter(({ check }) => check === 'citus');

it('spreads a database that holds data, and leaves none on the coordinator', async () => {
  await migrateOnly();
  const tenants = [...Array(8)].map(() => tenant(app));
  for (const each of tenants) {
    const { reasonletId } = await each.remember('refund', by('ada'));
    await each.completed({ reasonletId, ...by('ada') }, 2);
  }
  const exportAll = () => Promise.all(tenants.map((each) => each.lines()));
  const before = await exportAll();

  expect(unwrap(await app.migrator.distribute({ shards: 6 }))).toEqual({ shards: 6 });

  expect(await exportAll()).toEqual(before);
  const [{ bytes }] = await app.dataSource.query(`
    SELECT sum(pg_relation_size(logicalrelid))::integer AS bytes FROM pg_dist_partition`);
  expect(bytes).toBe(0);
  // A new cue's id must not meet those that the coordinator gave out.
  for (const each of tenants) await each.remember('refund', { question: 'more', ...by('bo') });
  await expectEverythingToWork(app);
  expect(await citusFindings()).toMatchObject([
    { severity: 'ok', message: expect.stringContaining('6 shards on 2 workers') },
  ]);
});

it('refuses a database that is not migrated, and a worker', async () => {
  expect(await app.migrator.distribute()).toEqual(failure('Validation', 'not migrated'));
  unwrap(await app.migrator.migrate());

  const dataSource = await connect(onNode(app, nodeUrls[1]));
  const { migrator, module } = await boot(dataSource);
  expect(await migrator.distribute()).toEqual(failure('Validation', 'coordinator'));
  expect(await migrator.migrate()).toEqual(failure('Validation', 'coordinator'));
  expect(await migrator.rebuildIndex()).toEqual(failure('Validation', 'coordinator'));
  expect(unwrap(await migrator.status()).ready).toBe(true);
  await module.close();
  await dataSource.destroy();
});

it('runs a later migration, which changes a table and adds one', async () => {
  unwrap(await app.migrator.migrate());
  const acme = tenant(app);
  await acme.remember('refund');
  await app.dataSource.query(`
    DELETE FROM mnemosyne.migrations WHERE id = ${MIGRATIONS.length};
    UPDATE mnemosyne.settings SET value = '' WHERE key = 'routines_digest'`);
  const Last = MIGRATIONS.pop();
  MIGRATIONS.push(
    class extends Last {
      async up(runner) {
        await super.up(runner);
        await runner.query(`
          ALTER TABLE mnemosyne.cues ADD COLUMN language text;
          UPDATE mnemosyne.cues SET language = 'en';
          CREATE TABLE mnemosyne.notes (
            scope text COLLATE "C", reasonlet_id uuid,
            FOREIGN KEY (scope, reasonlet_id) REFERENCES mnemosyne.reasonlets ON DELETE CASCADE)`);
      }
    },
  );
  try {
    await migrateMnemosyne(app.dataSource, { dimensions: DIMENSIONS });
  } finally {
    MIGRATIONS.splice(-1, 1, Last);
  }

  expect(await app.dataSource.query('SELECT language FROM mnemosyne.cues')).toEqual([
    { language: 'en' },
  ]);
  expect(await citusFindings()).toMatchObject([{ severity: 'ok' }]);
  await expectEverythingToWork(app);
});

it('has doctor name a table and a function that are out of place, and mends them', async () => {
  unwrap(await app.migrator.migrate());
  await app.dataSource.query(`SELECT undistribute_table('mnemosyne.spent_keys')`);
  await app.dataSource.query(`
    SELECT create_distributed_function(oid, force_delegation => false)
    FROM pg_proc WHERE proname = 'remember'`);

  expect(await citusFindings()).toMatchObject([
    { severity: 'error', message: expect.stringContaining('spent_keys') },
    { severity: 'error', message: expect.stringContaining('1 function(s)') },
  ]);

  unwrap(await app.migrator.distribute());
  expect(await citusFindings()).toMatchObject([{ severity: 'ok' }]);
  await expectEverythingToWork(app);
});
