import { describe, expect, it } from '@jest/globals';
import { useApp } from '../support/app.js';
import { newScope } from '../support/fixtures.js';
import { holdOpen } from '../support/locks.js';
import { importRuns, readsPerRun } from './lifecycle-cost.js';

describe.each([
  ['no statistics', undefined],
  ['statistics of empty tables', 0],
  ['statistics of one small scope', 1],
])('with %s', (_, scopesAnalyzed) => {
  const app = useApp();

  it('import, export, erase and prune cost the same for each row, however many there are', async () => {
    async function costsOf(runs) {
      const transaction = await holdOpen(app.dataSource, async (manager) => {
        if (scopesAnalyzed === 1) await importRuns(app.store, manager, newScope(), 10);
        if (scopesAnalyzed !== undefined) await manager.query('ANALYZE');
        return readsPerRun(app.store, manager, runs);
      });
      await transaction.rollback();
      return transaction.value;
    }

    const [few, many] = [await costsOf(200), await costsOf(1000)];
    expect(Object.keys(few).filter((name) => !(many[name] / few[name] < 1.6))).toEqual([]);
  });
});
