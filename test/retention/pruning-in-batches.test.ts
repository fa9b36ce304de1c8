import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { itUnlessCitus } from '../support/database.js';
import { everyCutoff, pruned, soon, tenant } from '../support/lifecycle.js';
import { holdOpen } from '../support/locks.js';
import { failure } from '../support/results.js';

const app = useApp();

async function withRuns(count) {
  const acme = tenant(app);
  for (let run = 0; run < count; run++) await acme.completed({}, 1);
  return { acme, policy: { executionsEndedBefore: soon(), batchSize: 2 } };
}

it('prunes one scope, or every scope when the key is left out', async () => {
  const [one, two, three] = [await withRuns(3), await withRuns(3), await withRuns(3)];
  expect(await one.acme.prune(one.policy)).toEqual(pruned({ executions: 3 }));
  expect(await two.acme.records('execution')).toHaveLength(3);
  expect(unwrap(await app.store.prune(three.policy))).toEqual(pruned({ executions: 6 }));
});

it('fills each batch with the kinds in turn, as the dry run foretold', async () => {
  const acme = tenant(app);
  for (const tool of 'abc')
    await acme.completed({ reasonletId: (await acme.remember(tool)).reasonletId }, 2);
  const policy = { ...everyCutoff(soon()), batchSize: 4 };
  const all = pruned({
    leftovers: { executions: 3, positions: 3, inputs: 6 },
    executions: 6,
    cues: 3,
    reasonlets: 3,
  });

  const before = await acme.lines();
  expect(await acme.prune({ ...policy, dryRun: true })).toEqual(all);
  expect(await acme.lines()).toEqual(before);

  const totals: number[] = [];
  const onProgress = (so) =>
    totals.push(so.leftovers.executions + so.executions + so.cues + so.reasonlets);
  expect(await acme.prune({ ...policy, onProgress })).toEqual(all);
  expect(totals).toEqual([4, 8, 12, 15]);
  expect(await acme.prune(policy)).toEqual(pruned());
});

it('says there is more exactly when a single batch was full', async () => {
  const { acme, policy } = await withRuns(5);
  const batch = (batchSize) => acme.prune({ ...policy, batchSize, singleBatch: true });
  expect(await batch(2)).toEqual(pruned({ executions: 2, more: true }));
  expect(await batch(3)).toEqual(pruned({ executions: 3, more: true }));
  expect(await batch(3)).toEqual(pruned());
});

it('reports the batches done before a failure, and a rerun carries on', async () => {
  const { acme, policy } = await withRuns(5);
  const setFloor = (value) =>
    app.dataSource.query(
      `UPDATE mnemosyne.settings SET value = $1 WHERE key = 'min_binary_schema'`,
      [value],
    );

  const failed = await app.store.prune({
    ...policy,
    scope: acme.scope,
    onProgress: () => setFloor('999'),
  });
  await setFloor('3');
  expect(failed).toEqual(failure('Unavailable'));
  expect(failed).toMatchObject({ error: { detail: { pruned: { executions: 2 } } } });
  expect(await acme.prune(policy)).toEqual(pruned({ executions: 3 }));
});

it('stops between batches when aborted', async () => {
  const { acme, policy } = await withRuns(5);
  const controller = new AbortController();
  const onProgress = () => controller.abort(new Error('shutting down'));
  await expect(
    acme.prune({ ...policy, onProgress }, { signal: controller.signal }),
  ).rejects.toThrow('shutting down');
  expect(await acme.records('execution')).toHaveLength(3);
});

it("drains inside the caller's transaction, and rolls back with it", async () => {
  const { acme, policy } = await withRuns(5);
  const transaction = await holdOpen(app.dataSource, (manager) => acme.prune(policy, { manager }));
  await transaction.rollback();
  expect(transaction.value).toEqual(pruned({ executions: 5 }));
  expect(await acme.records('execution')).toHaveLength(5);
});

itUnlessCitus(
  "prunes a scope under a row-level-security policy of the host's transaction",
  async () => {
    const [acme, other] = [tenant(app), tenant(app)];
    for (const each of [acme, other])
      await each.completed({ reasonletId: (await each.remember('a')).reasonletId }, 2);
    const role = `"${acme.scope}"`;

    const transaction = await holdOpen(app.dataSource, async (manager) => {
      const tables = await manager.query(`
      SELECT table_name FROM information_schema.columns
      WHERE table_schema = 'mnemosyne' AND column_name = 'scope'`);
      for (const { table_name: table } of tables) {
        await manager.query(`
        ALTER TABLE mnemosyne.${table} ENABLE ROW LEVEL SECURITY;
        CREATE POLICY tenant ON mnemosyne.${table} USING (scope = current_setting('app.tenant'))`);
      }
      await manager.query(`
      CREATE ROLE ${role};
      GRANT USAGE ON SCHEMA mnemosyne TO ${role};
      GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA mnemosyne TO ${role};
      SET LOCAL ROLE ${role};
      SET LOCAL app.tenant = '${acme.scope}'`);
      const prune = ({ scope }) => app.store.prune({ scope, ...everyCutoff(soon()) }, { manager });
      return [await prune(other), await prune(acme)];
    });
    await transaction.rollback();

    expect(transaction.value.map(unwrap)).toEqual([
      pruned(),
      pruned({
        leftovers: { executions: 1, positions: 1, inputs: 2 },
        executions: 2,
        cues: 1,
        reasonlets: 1,
      }),
    ]);
  },
);
