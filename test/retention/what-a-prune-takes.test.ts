import { describe, expect, it } from '@jest/globals';
import { ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { capture, vectorOf } from '../support/fixtures.js';
import { by, daysAgo, everyCutoff, pruned, soon, tenant } from '../support/lifecycle.js';
import { failure } from '../support/results.js';

const app = useApp();

describe('a policy', () => {
  const executionsEndedBefore = daysAgo(1);

  it.each([
    ['no cutoff', {}],
    ['a number', { executionsEndedBefore: Date.now() }],
    ['a string', { cuesCreatedBefore: '2020-01-01' }],
    ['an invalid date', { leftoversEndedBefore: new Date(NaN) }],
    ['a cutoff over five minutes ahead', { reasonletsUnusedSince: daysAgo(-1 / 24) }],
    ['a blank scope', { executionsEndedBefore, scope: ' ' }],
    ['a null scope', { executionsEndedBefore, scope: null }],
    ['an undefined scope', { executionsEndedBefore, scope: undefined }],
    ['a misspelt key', { executionsEndedBefore, scopes: 'acme' }],
    ['singleBatch and dryRun', { executionsEndedBefore, singleBatch: true, dryRun: true }],
  ])('with %s throws', async (_, policy) => {
    await expect(app.store.prune(policy as never)).rejects.toThrow('Invalid prune policy');
  });

  it('with leftovers is Unsupported by a custom store that cannot prune them', async () => {
    const custom = Reflect.construct(ReasonletStore, []);
    expect([app.store.supportsLeftoverPruning, custom.supportsLeftoverPruning]).toEqual([
      true,
      false,
    ]);
    expect(await custom.prune({ leftoversEndedBefore: soon() })).toEqual(
      failure('Unsupported', 'leftovers'),
    );
  });
});

it('never touches an active row, a reopened one, or a finished one without a stamp', async () => {
  const acme = tenant(app);
  await acme.start({}, 1);
  unwrap(await app.executions.reopen(await acme.failed({}, 1)));
  const { executionId } = await acme.completed({}, 1);
  await app.dataSource.query('UPDATE mnemosyne.executions SET ended_at = NULL WHERE id = $1', [
    executionId,
  ]);
  const before = await acme.lines();

  expect(await acme.prune(everyCutoff(soon()))).toEqual(pruned());
  expect(await acme.lines()).toEqual(before);
});

describe('leftovers', () => {
  it('are the position, the whole log and the question; the row stays', async () => {
    const acme = tenant(app);
    const fields = { metadata: { ticket: 7 }, question: 'Why?' };
    const runs = [
      await acme.completed(fields, 3),
      await acme.failed(fields, 3),
      await acme.start(fields, 3),
    ];
    unwrap(await app.executions.cancel(runs[2]!));
    const before = await Promise.all(runs.map(acme.execution));

    const report = await acme.prune({ leftoversEndedBefore: soon(), batchSize: 1 });
    expect(report).toEqual(pruned({ leftovers: { executions: 3, positions: 3, inputs: 9 } }));
    for (const [index, run] of runs.entries()) {
      expect(await acme.execution(run)).toEqual({ ...before[index], question: null });
      expect(unwrap(await app.executions.inputs(run))).toEqual([]);
      expect(await app.executions.position(run)).toEqual(failure('NotFound', 'position missing'));
    }
    expect(await acme.prune({ leftoversEndedBefore: soon() })).toEqual(pruned());
  });

  it('of a parent and of its children each go by their own stamp, not by the age of an input', async () => {
    const acme = tenant(app);
    const parent = await acme.start({}, 2);
    const child = await acme.completed({ parentExecutionId: parent.executionId }, 1);
    await acme.age(2);
    unwrap(await app.executions.cancel(parent));

    await acme.prune({ leftoversEndedBefore: daysAgo(1) });
    expect(unwrap(await app.executions.inputs(child))).toHaveLength(0);
    expect(unwrap(await app.executions.inputs(parent))).toHaveLength(2);
  });
});

describe('executions', () => {
  it('go with their feedback and leftovers, and the counters stay', async () => {
    const acme = tenant(app);
    const refund = await acme.remember('refund');
    unwrap(
      await app.store.recordFeedback({ ...acme.ref(refund), worked: true, comment: 'thanks' }),
    );
    await acme.failed({ reasonletId: refund.reasonletId }, 2);
    await acme.age(2);
    const recent = await acme.run(refund);
    const before = await acme.metrics(refund);

    expect(await acme.prune({ executionsEndedBefore: daysAgo(1) })).toEqual(
      pruned({ executions: 2 }),
    );
    expect(await acme.records('execution')).toMatchObject([{ id: recent.executionId }]);
    expect(
      await app.dataSource.query('SELECT FROM mnemosyne.inputs WHERE scope = $1', [acme.scope]),
    ).toEqual([]);
    expect(await acme.metrics(refund)).toEqual(before);
    expect(await app.store.recordFeedback({ ...acme.ref(refund), worked: false })).toEqual(
      failure('NotFound'),
    );
  });

  it('stay while their parent is unfinished', async () => {
    const acme = tenant(app);
    const parent = await acme.start();
    await acme.completed({ parentExecutionId: parent.executionId });
    expect(await acme.prune({ executionsEndedBefore: soon() })).toEqual(pruned());

    unwrap(await app.executions.cancel(parent));
    expect(await acme.prune({ executionsEndedBefore: soon() })).toEqual(pruned({ executions: 2 }));
  });

  it('leave an unfinished child behind', async () => {
    const acme = tenant(app);
    const child = await acme.start({ parentExecutionId: (await acme.completed()).executionId });
    await acme.prune({ executionsEndedBefore: soon() });
    expect(await acme.execution(child)).toMatchObject({
      status: 'active',
      parentExecutionId: null,
    });
  });
});

it('deletes learned cues but not written ones, and new runs supply more', async () => {
  const acme = tenant(app);
  const [refund, written] = [await acme.remember('refund'), await acme.define('ship')];
  const found = async () =>
    unwrap(
      await app.store.search({ scope: acme.scope, embedding: vectorOf('refund'), limit: 5 }),
    ).map(({ reasonlet }) => reasonlet.id);

  expect(await acme.prune({ cuesCreatedBefore: daysAgo(1) })).toEqual(pruned());
  expect(await acme.prune({ cuesCreatedBefore: soon() })).toEqual(pruned({ cues: 1 }));
  expect(await found()).toEqual([written.reasonletId]);
  await acme.run(refund, { question: 'refund' });
  expect(await found()).toEqual([refund.reasonletId, written.reasonletId]);
});

describe('Reasonlets', () => {
  const unused = () => ({ reasonletsUnusedSince: daysAgo(10) });

  it('go when they have had no run since the cutoff, even a pruned one', async () => {
    const acme = tenant(app);
    const [old, used] = [await acme.remember('old'), await acme.remember('used')];
    await acme.age(20);
    await acme.run(used);
    await acme.prune({ executionsEndedBefore: soon() });

    expect(await acme.prune(unused())).toEqual(pruned({ reasonlets: 1 }));
    expect([await acme.hasReasonlet(old), await acme.hasReasonlet(used)]).toEqual([false, true]);
  });

  it('stay while a version below is in use, so no parent link is cut', async () => {
    const acme = tenant(app);
    const root = await acme.remember('v0');
    const middle = await acme.remember('v1', { parentId: root.reasonletId });
    const leaf = await acme.remember('v2', { parentId: middle.reasonletId });
    const sibling = await acme.remember('v3', { parentId: root.reasonletId });
    await acme.age(20);
    await acme.run(leaf);

    expect(await acme.prune(unused())).toEqual(pruned({ reasonlets: 1 }));
    expect(await acme.hasReasonlet(sibling)).toBe(false);
    expect((await acme.reasonlet(leaf)).parentId).toBe(middle.reasonletId);
    expect((await acme.reasonlet(middle)).parentId).toBe(root.reasonletId);
  });

  it.each([1, 2, 500])('go as whole unused lineages, in batches of %i', async (batchSize) => {
    const acme = tenant(app);
    for (const lineage of 'abc') {
      let parentId;
      for (const version of '012')
        parentId = (await acme.remember(lineage + version, { parentId })).reasonletId;
    }
    await acme.age(20);
    expect(await acme.prune({ ...unused(), batchSize })).toEqual(pruned({ reasonlets: 9 }));
  });

  it('stay for an unfinished execution, or for the child of one', async () => {
    const acme = tenant(app);
    const parent = await acme.start({ reasonletId: (await acme.remember('outer')).reasonletId });
    const { reasonletId } = await acme.remember('inner');
    await acme.completed({ reasonletId, parentExecutionId: parent.executionId });
    await acme.age(20);
    expect(await acme.prune(unused())).toEqual(pruned());
  });

  it('stay when retired, waiting for review, or written by people', async () => {
    const acme = tenant(app);
    const { scope } = acme;
    unwrap(
      await app.store.retire({ scope, reasonletId: (await acme.remember('bad')).reasonletId }),
    );
    unwrap(await app.store.remember(capture(scope), { requireReview: true }));
    await acme.define('written');
    await acme.age(20);
    expect(await acme.prune(unused())).toEqual(pruned());
  });

  it('do not look unused because their latest run was erased', async () => {
    const acme = tenant(app);
    const refund = await acme.remember('refund');
    await acme.age(20);
    await acme.run(refund, by('ada'));
    await acme.age(5);
    await acme.erase('ada');

    expect(await acme.prune(unused())).toEqual(pruned());
    expect(await acme.prune({ reasonletsUnusedSince: daysAgo(3) })).toEqual(
      pruned({ reasonlets: 1 }),
    );
  });
});
