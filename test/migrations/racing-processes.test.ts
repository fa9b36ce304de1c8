import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useUnmigratedApp } from '../support/app.js';
import { useScript } from '../support/child-process.js';
import { describeOnServer } from '../support/database.js';
import { expectEverythingToWork } from '../support/every-call.js';
import { holdOpen, untilBlocked } from '../support/locks.js';

const PROCESSES = 16;

/** Halts a session in the middle of 0002, for as long as the test holds advisory lock 1. */
const HALT_MIDWAY = `
  CREATE FUNCTION halt() RETURNS event_trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock(1); END';
  CREATE EVENT TRIGGER halt ON table_rewrite EXECUTE FUNCTION halt()`;

const ADVISORY_LOCKS = `
  SELECT application_name AS name, objid = 1 AND NOT granted AS halted
  FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND datname = current_database()`;

describeOnServer('16 processes that migrate an empty database at once', () => {
  const app = useUnmigratedApp();
  const migrating = useScript(new URL('migrating.process.ts', import.meta.url));

  it('make one schema, although one of them is killed midway', async () => {
    const { pending, latestVersion } = unwrap(await app.migrator.status());
    await app.dataSource.query(HALT_MIDWAY);
    const gate = await holdOpen(app.dataSource, (manager) =>
      manager.query('SELECT pg_advisory_xact_lock(1)'),
    );
    const processes = Array.from({ length: PROCESSES }, (_, i) => migrating([app.url, String(i)]));
    await Promise.race([untilBlocked(app.dataSource, PROCESSES), ...processes]);

    const { name } = (await app.dataSource.query(ADVISORY_LOCKS)).find(({ halted }) => halted);
    const [victim] = processes.splice(Number(name), 1);
    victim.child.kill('SIGKILL');
    await expect(victim).rejects.toMatchObject({ signal: 'SIGKILL' });
    await gate.commit();
    const reports = (await Promise.all(processes)).map(({ stdout }) => JSON.parse(stdout));
    const applied = reports.flatMap((report) => report.applied);

    expect(reports).toMatchObject(Array(PROCESSES - 1).fill({ schemaVersion: latestVersion }));
    expect(applied.filter((each) => each !== pending[0]).sort()).toEqual(pending.slice(1));
    expect(await app.dataSource.query(ADVISORY_LOCKS)).toEqual([]);
    await expectEverythingToWork(app);
  });
});
