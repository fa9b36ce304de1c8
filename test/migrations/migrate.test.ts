import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useUnmigratedApp } from '../support/app.js';
import { itUnlessCitus } from '../support/database.js';
import { everyCall } from '../support/every-call.js';
import { capture, vectorOf, wordEmbedder } from '../support/fixtures.js';
import { failure } from '../support/results.js';

const app = useUnmigratedApp();
const scope = 'acme';
const NOT_MIGRATED = 'schema not migrated: call MnemosyneMigrator.migrate()';

async function expectEveryCall(instance, result) {
  const calls = everyCall().map(async ({ send }) => send(instance, { scope }));
  calls.push(instance.store.prune({ cuesCreatedBefore: new Date() }));
  calls.push(instance.store.rememberMany([capture(scope)]).then(([first]) => first));
  expect(await Promise.all(calls)).toEqual(calls.map(() => result));
}

it('applies each migration once, up to the one asked for', async () => {
  const { pending, latestVersion } = unwrap(await app.migrator.status());
  const migrate = async (input = {}) => unwrap(await app.migrator.migrate(input));

  expect(await migrate({ to: 2 })).toEqual({
    applied: ['0001-schema', '0002-evaluation'],
    schemaVersion: 2,
  });
  expect(await migrate({ to: 1 })).toEqual({ applied: [], schemaVersion: 2 });
  expect(await migrate()).toEqual({ applied: pending.slice(2), schemaVersion: latestVersion });
  expect(await migrate()).toEqual({ applied: [], schemaVersion: latestVersion });
  for (const to of [0, 1.5, latestVersion + 1]) {
    expect(await app.migrator.migrate({ to })).toEqual(failure('Validation', /^to/));
  }
});

itUnlessCitus('says that distribute needs Citus', async () => {
  unwrap(await app.migrator.migrate());

  expect(await app.migrator.distribute()).toEqual(failure('Validation', 'CREATE EXTENSION citus'));
});

it('answers Unavailable until the schema is current, and works once anyone has migrated', async () => {
  const { migrator } = await boot(app.dataSource);
  await expectEveryCall(app, failure('Unavailable', NOT_MIGRATED));
  unwrap(await migrator.migrate({ to: unwrap(await migrator.status()).latestVersion - 1 }));
  await expectEveryCall(app, failure('Unavailable', NOT_MIGRATED));

  unwrap(await migrator.migrate());
  expect((await app.store.remember(capture(scope))).ok).toBe(true);
});

it('puts every table, type and function in its own schema', async () => {
  await app.dataSource.query('CREATE EXTENSION vector');
  const elsewhere = () =>
    app.dataSource.query(`
      SELECT count(*) FROM (
        SELECT relnamespace FROM pg_class UNION ALL SELECT typnamespace FROM pg_type
        UNION ALL SELECT pronamespace FROM pg_proc) objects (schema)
      WHERE schema::regnamespace::text NOT IN ('mnemosyne', 'pg_toast')`);
  const before = await elsewhere();
  unwrap(await app.migrator.migrate());

  expect(await elsewhere()).toEqual(before);
});

it('locks out a release that is too old, from its next call on', async () => {
  const { schemaVersion } = unwrap(await app.migrator.migrate());
  const requireAtLeast = (version) =>
    app.dataSource.query(
      `UPDATE mnemosyne.settings SET value = $1 WHERE key = 'min_binary_schema'`,
      [version],
    );
  const tooOld = failure('Unavailable', 'too old for this database');

  await app.dataSource.query(`INSERT INTO mnemosyne.migrations VALUES ($1, 'newer')`, [
    schemaVersion + 1,
  ]);
  await requireAtLeast(schemaVersion);
  expect(unwrap(await app.migrator.migrate()).applied).toEqual([]);
  unwrap(await app.store.remember(capture(scope)));

  await requireAtLeast(schemaVersion + 1);
  await expectEveryCall(app, tooOld);
  expect(await app.migrator.migrate()).toEqual(tooOld);

  await app.dataSource.query(`DELETE FROM mnemosyne.settings WHERE key = 'min_binary_schema'`);
  expect(unwrap(await app.store.list({ scope })).items).toHaveLength(1);
});

describe('an instance with other options', () => {
  it('cannot migrate, is told both values, and changes nothing', async () => {
    unwrap(await app.migrator.migrate({ to: 1 }));
    const before = await app.migrator.status();
    const migrateWith = async (options) => (await boot(app.dataSource, options)).migrator.migrate();

    expect(await migrateWith({ dimensions: 8 })).toEqual(
      failure('Validation', /dimensions is 8.* 64/),
    );
    expect(await migrateWith({ hnswM: 8 })).toEqual(failure('Validation', /hnswM is 8.* 16/));
    expect(await migrateWith({ hnswEfConstruction: 99 })).toEqual(failure('Validation', /99.* 64/));
    expect(await app.migrator.status()).toEqual(before);
  });

  it('works with other HNSW options, but not with other dimensions', async () => {
    unwrap(await app.migrator.migrate());
    const tuned = await boot(app.dataSource, { hnswM: 8, hnswEfConstruction: 99 });
    const narrow = await boot(app.dataSource, { dimensions: 8 });

    expect((await tuned.store.remember(capture(scope))).ok).toBe(true);
    expect(await narrow.store.remember(capture(scope, { embedding: vectorOf('a', 8) }))).toEqual(
      failure('Unavailable', /dimensions 8.* 64/),
    );
  });

  it('refuses to work once another model has been used', async () => {
    const [one, other] = await Promise.all(
      ['one', 'other'].map((model) => boot(app.dataSource, { embedder: wordEmbedder(64, model) })),
    );
    unwrap(await other.migrator.migrate());
    unwrap(await other.store.list({ scope }));
    unwrap(await one.store.remember(capture(scope)));

    await expectEveryCall(other, failure('Unavailable', /"other".*"one"/));
    expect(unwrap(await app.migrator.status()).model).toBe('one');
  });
});

it('lets one model win when two are first used at once', async () => {
  unwrap(await app.migrator.migrate());
  const instances = await Promise.all(
    ['a', 'b', 'c', 'd'].map((model) =>
      boot(app.dataSource, { embedder: wordEmbedder(64, model) }),
    ),
  );
  const results = await Promise.all(instances.map(({ store }) => store.remember(capture(scope))));

  expect(results.filter(({ ok }) => !ok)).toEqual(
    Array(3).fill(failure('Unavailable', 'embeds with')),
  );
});

it.each([1, 3072, 4000])('stores and finds vectors of %d dimensions', async (dimensions) => {
  const { migrator, store } = await boot(app.dataSource, { dimensions });
  const embedding = vectorOf('a', dimensions);
  unwrap(await migrator.migrate());
  unwrap(await store.remember(capture(scope, { embedding })));

  expect(unwrap(await store.search({ scope, embedding, limit: 1 }))).toMatchObject([
    { similarity: expect.closeTo(1, 3) },
  ]);
});
