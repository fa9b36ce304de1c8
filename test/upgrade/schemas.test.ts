import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { readTablesAndTypes } from '../../scripts/schema/tables.js';
import { boot } from '../support/app.js';
import { createDatabase } from '../support/database.js';
import { failure } from '../support/results.js';
import { OPTIONS, scope } from './host.js';
import { storedBy } from './support.js';

const OURS = `'mnemosyne'::regnamespace`;

/** What `readTablesAndTypes` leaves out. Each gives one line of text for each object. */
const STRUCTURE = {
  relations: `SELECT concat_ws(' ', relname, relkind, relpersistence, relrowsecurity, relhastriggers)
    FROM pg_class WHERE relnamespace = ${OURS}`,
  storage: `SELECT concat_ws(' ', relname, attname, attstorage, attcompression)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relnamespace = ${OURS} AND relkind = 'r' AND attnum > 0 AND NOT attisdropped`,
  history: `SELECT name FROM mnemosyne.migrations`,
  settings: `SELECT key || '=' || value FROM mnemosyne.settings
    WHERE key !~ 'routines|functions|model|secret'`,
};
const FUNCTIONS = `SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = ${OURS}`;

async function describeSchema({ dataSource }, queries) {
  const { tables, types } = await readTablesAndTypes(dataSource);
  const schema = { definitions: [...tables, ...types].map(({ text }) => text).sort() };
  for (const [kind, query] of Object.entries(queries)) {
    schema[kind] = (await dataSource.query(query)).flatMap(Object.values).sort();
  }
  return schema;
}

async function newApp() {
  const database = await createDatabase();
  return { ...database, ...(await boot(database.dataSource, OPTIONS)) };
}

describe.each([
  ['0.1.0', 6],
  ['0.2.0', 12],
])("%s's schema", (version, to) => {
  let released, fresh;
  beforeAll(async () => {
    [released, fresh] = [await newApp(), await newApp()];
    await storedBy(version).restore(released.dataSource);
  });
  afterAll(() => Promise.all([released?.drop(), fresh?.drop()]));

  // The tests run in this order, on the same two databases.

  it(`is exactly what migrations 1 to ${to} build today`, async () => {
    unwrap(await fresh.migrator.migrate({ to }));

    expect(await describeSchema(fresh, STRUCTURE)).toEqual(
      await describeSchema(released, STRUCTURE),
    );
  });

  it('is refused until it is migrated', async () => {
    expect(await released.store.list({ scope })).toEqual(failure('Unavailable', 'migrate'));
  });

  it('becomes the same as a new one, with none of its functions left', async () => {
    unwrap(await released.migrator.migrate());
    unwrap(await fresh.migrator.migrate());
    const all = { ...STRUCTURE, functions: FUNCTIONS };

    expect(await describeSchema(released, all)).toEqual(await describeSchema(fresh, all));
  });
});
