import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import {
  asAdministrator,
  connect,
  describeOnServer,
  itOnServer,
  onCitus,
} from '../support/database.js';
import { expectMovedTo, NEW, OLD, teach, useFreshApp } from './support.js';

/** Leaves out what depends on the machine that the tests run on. */
async function problems({ migrator }, input = {}) {
  const findings: { check; severity; message; fix }[] = unwrap(await migrator.diagnose(input));
  return findings.filter(
    ({ check, severity }) => severity !== 'ok' && !/versions|server/.test(check),
  );
}

/** Runs `work` on an instance with a connection of its own. */
async function onConnection(url, work) {
  const dataSource = await connect(url);
  try {
    return await work(await boot(dataSource, OLD.options));
  } finally {
    await dataSource.destroy();
  }
}

describe('diagnose', () => {
  const app = useFreshApp();
  const reindex = () => app.migrator.rebuildIndex();
  const migrate = () => app.migrator.migrate();

  it('runs every check on a healthy database', async () => {
    await teach(app, 2);
    const checks = new Set(unwrap(await app.migrator.diagnose()).map(({ check }) => check));
    expect([...checks].join(' ')).toBe(
      `versions server ${onCitus ? 'citus ' : ''}privileges schema indexes vectors counters`,
    );
    expect(await problems(app)).toEqual([]);
  });

  it.each([
    ['DROP INDEX mnemosyne.cue_sketches_hnsw', 'error', 'reindex', reindex],
    ['ALTER INDEX mnemosyne.cue_sketches_hnsw SET (m = 4)', 'warning', 'reindex', reindex],
    [
      'CREATE INDEX cue_sketches_hnsw_ccnew ON mnemosyne.cue_sketches (tier)',
      'warning',
      'reindex',
      reindex,
    ],
    [
      `UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'mnemosyne.cues_by_subject'::regclass`,
      'error',
      'REINDEX INDEX CONCURRENTLY mnemosyne.cues_by_subject',
      (fix) => app.dataSource.query(fix),
    ],
    [
      `UPDATE mnemosyne.settings SET value = '' WHERE key = 'routines_digest'`,
      'error',
      'migrate',
      migrate,
    ],
    ['DROP SCHEMA mnemosyne CASCADE', 'error', 'migrate', migrate],
    [
      'UPDATE mnemosyne.metrics SET runs = 0, successes = 0',
      'error',
      '--recount',
      () => app.migrator.recount(),
    ],
    [
      'DELETE FROM mnemosyne.cue_vectors',
      'error',
      'reembed',
      () => app.migrator.reembed(OLD.options),
    ],
  ])('notices "%s", and its fix works', async (damage, severity, advice, repair) => {
    await teach(app, 2);
    await app.dataSource.query(damage);

    const found = await problems(app);
    expect(found).toMatchObject([{ severity, fix: expect.stringContaining(advice) }]);

    await repair(found[0]?.fix);
    expect(await problems(app)).toEqual([]);
  });

  it('tells of a move that has not switched, and of one that has not cleaned up', async () => {
    await teach(app, 2);
    unwrap(await app.migrator.reembed({ ...NEW.options, switchOver: false }));
    expect(await problems(app)).toMatchObject([
      { message: 'a move to "new" has not switched yet' },
    ]);

    const onProgress = ({ phase }) => phase === 'cleaning' && Promise.reject(new Error('stop'));
    await expect(app.migrator.reembed({ ...NEW.options, onProgress })).rejects.toThrow('stop');
    expect(await problems(app)).toMatchObject([{ message: expect.stringMatching(/^2 vector/) }]);
  });

  it('says when the release is too old', async () => {
    await app.dataSource.query(
      `UPDATE mnemosyne.settings SET value = 999 WHERE key = 'min_binary_schema'`,
    );
    expect(await problems(app)).toMatchObject([
      { check: 'schema', message: expect.stringContaining('too old') },
    ]);
  });

  itOnServer('notices a read-only connection, and a log that takes parameters', async () => {
    const options = '-c default_transaction_read_only=on -c log_min_duration_statement=1h';
    const url = `${app.directUrl}?options=${encodeURIComponent(options)}`;

    const findings = unwrap(await onConnection(url, ({ migrator }) => migrator.diagnose()));

    expect(findings).toContainEqual(
      expect.objectContaining({ message: 'this connection is read-only' }),
    );
    expect(findings).toContainEqual(
      expect.objectContaining({ fix: 'set log_parameter_max_length = 0' }),
    );
  });

  describeOnServer('of another role', () => {
    const role = `App ${randomUUID()}`;
    beforeAll(() => asAdministrator(`CREATE ROLE "${role}" LOGIN PASSWORD 'test'`));
    afterAll(() => asAdministrator(`DROP ROLE "${role}"`));
    const asRole = (work) =>
      onConnection(
        Object.assign(new URL(app.directUrl!), { username: role, password: 'test' }).href,
        work,
      );

    it('gives the grants with which it can re-embed, though not rebuild the index', async () => {
      const questions = await teach(app, 2);
      const found = await problems(app, { role });
      expect(found.map(({ check }) => check)).toEqual(['privileges', 'privileges']);
      expect(await asRole(problems)).toEqual(found);

      for (const { fix } of found) await app.dataSource.query(fix);

      expect(await asRole(problems)).toEqual([]);
      unwrap(await asRole(({ migrator }) => migrator.reembed(NEW.options)));
      await expectMovedTo(app, NEW, questions);
      expect(await asRole(({ migrator }) => migrator.rebuildIndex())).toMatchObject({
        error: { code: 'Validation', message: 'rebuilding needs the role that migrated' },
      });
    });

    it('says what a first migration lacks', async () => {
      await app.dataSource.query('DROP SCHEMA mnemosyne CASCADE; DROP EXTENSION vector');
      expect((await asRole(problems)).map(({ fix }) => fix)).toEqual([
        expect.stringMatching(/^GRANT CREATE ON DATABASE/),
        'have a superuser run CREATE EXTENSION vector',
        'run "npx nestjs-mnemosyne migrate"',
      ]);
    });

    it('refuses a role that does not exist', async () => {
      expect(await app.migrator.diagnose({ role: `${role}'s` })).toMatchObject({
        error: { code: 'Validation' },
      });
    });
  });
});
