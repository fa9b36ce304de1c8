import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { tenant, toRecords } from '../support/lifecycle.js';
import { storedBy, useUpgraded } from '../upgrade/support.js';

// Its database has the marker that 0.2.0 left for the subject `gone` of the scope `globex`.
const app = useUpgraded(storedBy('0.2.0'), 'database', {});

const contents = async (scope) =>
  toRecords((await scope.lines()).sort())
    .filter(({ type }) => !['erasure', 'spentKey', 'end'].includes(type))
    .map(({ usedUntil: _, ...record }) => record);

it.each(['0.1.0', '0.2.0'])(
  'an export of %s imports as if each of its people had been erased afterwards',
  async (version) => {
    const source = [storedBy(version).exportOf('acme')];
    const records = toRecords(source[0].trim().split('\n'));
    const people = new Set(records.flatMap(({ subjectId }) => subjectId ?? []));
    expect(people.size).toBeGreaterThan(1);

    for (const subjectId of people) {
      const [before, after] = [tenant(app), tenant(app)];
      await before.erase(subjectId);
      const report = unwrap(await app.store.importScope({ scope: before.scope, source }));
      unwrap(await app.store.importScope({ scope: after.scope, source }));
      await after.erase(subjectId);

      expect(report.leftOut).toBeGreaterThan(0);
      expect(await contents(before)).toEqual(await contents(after));
    }
  },
);

it('a marker that 0.2.0 left keeps its person out of an import, also after a prune', async () => {
  const [old, globex] = [tenant(app), tenant(app, 'globex')];
  await old.remember('greet_again', { provenance: { source: 'test', subjectId: 'gone' } });
  await old.age(3);
  await app.dataSource.query(
    `UPDATE mnemosyne.erasure_markers SET erased_at = now() - interval '2 days'`,
  );
  unwrap(await app.store.prune({ cuesCreatedBefore: new Date(0) }));

  const report = await app.store.importScope({ scope: 'globex', source: await old.lines() });

  expect(unwrap(report)).toMatchObject({ executions: 0, leftOut: 3 });
  expect(await globex.records('execution')).toMatchObject([{ subjectId: 'kept' }]);
});
