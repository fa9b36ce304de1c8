import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useUnmigratedApp } from '../support/app.js';
import { itOnServer } from '../support/database.js';
import { holdOpen, untilBlocked } from '../support/locks.js';
import { OPTIONS } from './host.js';
import { storedBy } from './support.js';

const app = useUnmigratedApp(OPTIONS);
const { restore } = storedBy('0.2.0');

/** How each call of 0.2.0 begins. */
const beginCall = (manager) =>
  manager.query(`SELECT mnemosyne.require_compatible(7, ${OPTIONS.dimensions}, 'words', false)`);

it('0.2.0 is locked out by the first migration after it', async () => {
  await restore(app.dataSource);
  await beginCall(app.dataSource);
  unwrap(await app.migrator.migrate({ to: 13 }));

  await expect(beginCall(app.dataSource)).rejects.toThrow('too old');
});

itOnServer('a migration locks no table that a call in progress may yet need', async () => {
  await restore(app.dataSource);
  const call = await holdOpen(app.dataSource, async (manager) => {
    await beginCall(manager);
    await manager.query('SELECT FROM mnemosyne.metrics');
    return manager;
  });
  const migrating = app.migrator.migrate();
  await untilBlocked(app.dataSource);
  await call.value.query('SELECT FROM mnemosyne.erasure_markers').finally(call.commit);

  expect(unwrap(await migrating).applied).not.toEqual([]);
});
