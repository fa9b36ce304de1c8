import { readFileSync } from 'node:fs';
import { beforeEach, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { digestOf } from '../../lib/model/json.js';
import { ROUTINES_VERSION } from '../../lib/postgres/connection/routines-version.js';
import { functionDefinitions } from '../../lib/postgres/migrator/functions.js';
import { SCHEMA_VERSION } from '../../migrations/index.js';
import { useUnmigratedApp } from '../support/app.js';
import { expectEverythingToWork } from '../support/every-call.js';
import { capture } from '../support/fixtures.js';
import { failure } from '../support/results.js';

/** The functions of each release. Add an entry when the version in package.json changes. */
const RELEASES = {
  '0.1.0': { version: 6, digest: 'not recorded' },
  '0.2.0': {
    version: 7,
    digest: '38333eda2455ec21bcc4a382eb6e0a921891c43b8bd4b37f70324ab4ef4b89c7',
  },
};

it("raises the functions' version whenever they differ from a release's", () => {
  const { version } = JSON.parse(
    readFileSync(new URL('../../package.json', import.meta.url), 'utf8'),
  );
  const digest = digestOf([SCHEMA_VERSION, functionDefinitions('public')]);
  const current = { version: ROUTINES_VERSION, digest };

  // For a new release, this fails and shows the entry to add.
  if (!(version in RELEASES)) expect(RELEASES).toEqual({ ...RELEASES, [version]: current });
  for (const release of Object.values(RELEASES)) {
    if (release.digest !== digest) expect(ROUTINES_VERSION).toBeGreaterThan(release.version);
  }
});

describe('installed functions', () => {
  const app = useUnmigratedApp();
  const scope = 'acme';
  const sql = (text, values: unknown[] = []) => app.dataSource.query(text, values);
  const set = (key, value) =>
    sql('UPDATE mnemosyne.settings SET value = $2 WHERE key = $1', [key, value]);
  const functions = () =>
    sql(`SELECT pg_get_functiondef(oid) FROM pg_proc
         WHERE pronamespace = 'mnemosyne'::regnamespace ORDER BY 1`);
  const joined = (call) =>
    app.dataSource.transaction((manager) =>
      call({ manager }).finally(() => manager.query('SELECT')),
    );

  async function expectCallsToAnswer(message) {
    const refused = failure('Unavailable', message);
    expect(await app.store.remember(capture(scope))).toEqual(refused);
    expect(await joined((options) => app.store.remember(capture(scope), options))).toEqual(refused);
    expect(unwrap(await app.migrator.status()).problem).toContain(message);
  }

  /** Replaces `remember` and its wrapper by ones with other parameters. */
  const changeRemember = () =>
    sql(`DROP FUNCTION mnemosyne.remember, mnemosyne.try_remember;
         CREATE FUNCTION mnemosyne.remember(_other date) RETURNS json RETURN NULL::json;
         CREATE FUNCTION mnemosyne.try_remember(_lock_timeout text, _other date) RETURNS json
         RETURN NULL::json`);

  beforeEach(async () => {
    unwrap(await app.migrator.migrate());
  });

  it('of a later release stay, and serve this one until they say otherwise', async () => {
    await sql('CREATE FUNCTION mnemosyne.added_later() RETURNS integer RETURN 1');
    await set('routines_version', ROUTINES_VERSION + 1);
    await set('routines_digest', 'later');
    const later = await functions();

    unwrap(await app.migrator.migrate());
    expect(await functions()).toEqual(later);
    await expectEverythingToWork(app);
    expect(unwrap(await app.migrator.diagnose())).toContainEqual(
      expect.objectContaining({ check: 'schema', severity: 'ok' }),
    );

    await set('min_routines_version', ROUTINES_VERSION + 1);
    await expectCallsToAnswer('too old');
    await changeRemember();
    await expectCallsToAnswer('too old');
    expect(await app.migrator.migrate()).toEqual(failure('Unavailable', 'too old'));
  });

  it('of an earlier release serve no call, and are replaced or dropped', async () => {
    const current = await functions();
    await set('routines_version', ROUTINES_VERSION - 1);
    await expectCallsToAnswer('not migrated');
    await changeRemember();
    await expectCallsToAnswer('not migrated');
    await sql(`DROP FUNCTION mnemosyne.end_reembed;
               CREATE FUNCTION mnemosyne.end_reembed() RETURNS integer RETURN 1;
               CREATE FUNCTION mnemosyne.obsolete() RETURNS integer RETURN mnemosyne.end_reembed()`);

    unwrap(await app.migrator.migrate());
    expect(await functions()).toEqual(current);
    await expectEverythingToWork(app);
  });

  it('that the host depends on are not dropped', async () => {
    await sql(`CREATE FUNCTION mnemosyne.hosts() RETURNS integer RETURN 1;
               CREATE VIEW report AS SELECT mnemosyne.hosts()`);
    await set('routines_version', ROUTINES_VERSION - 1);

    unwrap(await app.migrator.migrate());
    expect(await sql('TABLE report')).toEqual([{ hosts: 1 }]);
  });
});
