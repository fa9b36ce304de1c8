import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { itOnServer } from '../support/database.js';
import { graphOf, vectorOf, wordEmbedder } from '../support/fixtures.js';
import { by, daysAgo, pruned, soon, tenant } from '../support/lifecycle.js';
import { holdOpen, untilBlocked } from '../support/locks.js';
import { failure } from '../support/results.js';

const app = useApp({ embedder: wordEmbedder() });
const success = { outcome: { success: true } };

async function onProcedure() {
  const acme = tenant(app);
  const { reasonletId } = await acme.remember('refund');
  return { acme, reasonletId, scope: acme.scope };
}

describe.each([
  ['complete', 'completed', { ...success, result: 42 }, { result: 42 }, { runs: 2, successes: 2 }],
  ['fail', 'failed', { failure: 'boom' }, { failure: 'boom' }, { runs: 2, successes: 1 }],
  ['cancel', 'cancelled', {}, { verdict: null }, { runs: 1, successes: 1 }],
])('%s', (method, status, fields, stored, counters) => {
  it('stamps the row and counts it once, however many workers call it', async () => {
    const { acme, reasonletId } = await onProcedure();
    const run = await acme.start({ reasonletId });
    const results = await Promise.all(
      [1, 2, 3].map(() => app.executions[method]({ ...run, ...fields })),
    );

    expect(results.map((result) => result.value.changed).sort()).toEqual([false, false, true]);
    expect(await acme.execution(run)).toMatchObject({
      status,
      endedAt: expect.any(Date),
      ...stored,
    });
    expect(await acme.metrics({ reasonletId })).toMatchObject(counters);
  });

  it('leaves an execution that nothing changes any more', async () => {
    const { acme, reasonletId } = await onProcedure();
    const run = await acme.start({ reasonletId });
    unwrap(await app.executions[method]({ ...run, ...fields }));
    const before = await acme.lines();

    for (const result of [
      await app.executions.step({ ...run, ordinal: 0, input: 1, position: 1 }),
      await app.executions.complete({ ...run, ...success, graph: graphOf('other') }),
      await app.executions.fail({ ...run, failure: 'late' }),
      await app.executions.cancel(run),
    ]) {
      expect(unwrap(result)).toEqual({ changed: false, status });
    }
    expect(await acme.lines()).toEqual(before);
  });
});

describe('complete with a graph', () => {
  it('remembers what ran, with this execution as its only run', async () => {
    const acme = tenant(app);
    const question = 'reset my password';
    const run = await acme.start({ question });
    const { remembered } = unwrap(
      await app.executions.complete({ ...run, ...success, graph: graphOf('reset') }),
    );

    expect(remembered).toMatchObject({ kind: 'new_reasonlet', executionId: run.executionId });
    expect((await acme.metrics(remembered!)).runs).toBe(1);
    expect(await acme.records('execution')).toMatchObject([
      { id: run.executionId, reasonletId: remembered!.reasonletId },
    ]);
    const [match] = unwrap(await app.memory.recall({ scope: acme.scope, question }));
    expect(match?.reasonlet.id).toBe(remembered!.reasonletId);
  });

  it.each([
    ['the same graph', { graph: graphOf('refund') }, 'execution_only', 2],
    ['another graph', { graph: graphOf('refund', 'notify') }, 'new_version', 1],
    ['another graph and no parent', { graph: graphOf('x'), parentId: null }, 'new_reasonlet', 1],
  ])('counts %s on the procedure that ran', async (_, fields, kind, runsOnFollowed) => {
    const { acme, reasonletId } = await onProcedure();
    const run = await acme.start({ reasonletId });
    const { remembered } = unwrap(await app.executions.complete({ ...run, ...success, ...fields }));
    expect(remembered?.kind).toBe(kind);
    expect((await acme.metrics({ reasonletId })).runs).toBe(runsOnFollowed);
  });

  it('refuses an embedding that belongs to no question', async () => {
    const run = await tenant(app).start();
    const refused = await app.executions.complete({ ...run, ...success, embedding: vectorOf('x') });
    expect(refused).toEqual(failure('Validation', 'embedding'));
  });
});

describe('reopen', () => {
  it('takes the run out of the counters, and keeps the stamp until the next end', async () => {
    const { acme, reasonletId } = await onProcedure();
    const before = await acme.metrics({ reasonletId });
    const run = await acme.failed({ reasonletId }, 1);
    unwrap(await app.store.recordFeedback({ ...run, worked: false }));
    const { endedAt } = await acme.execution(run);

    expect(unwrap(await app.executions.reopen(run))).toEqual({ changed: true, status: 'active' });
    expect(unwrap(await app.executions.reopen(run)).changed).toBe(false);
    expect(await acme.metrics({ reasonletId })).toEqual(before);
    expect(await acme.execution(run)).toMatchObject({ status: 'active', endedAt, verdict: null });

    await acme.age(2);
    unwrap(await app.executions.step({ ...run, ordinal: 1, input: 'retry', position: 2 }));
    unwrap(await app.executions.complete({ ...run, ...success }));
    const ended = await acme.execution(run);
    expect(ended).toMatchObject({ failure: null, verdict: { success: true, by: 'agent' } });
    expect(ended.endedAt! > daysAgo(1)).toBe(true);
    expect(await acme.metrics({ reasonletId })).toMatchObject({
      runs: 2,
      successes: 2,
      judgedRuns: 0,
    });
  });

  it('refuses an execution that did not fail', async () => {
    const run = await tenant(app).completed();
    expect(await app.executions.reopen(run)).toEqual(failure('InvalidState', 'completed'));
  });

  it('refuses once the leftovers were pruned', async () => {
    const acme = tenant(app);
    const run = await acme.failed();
    await acme.prune({ leftoversEndedBefore: soon() });
    expect(await app.executions.reopen(run)).toEqual(failure('InvalidState', 'leftovers'));
  });

  it.each(['positions', 'inputs'])('refuses once its %s were deleted by hand', async (table) => {
    const run = await tenant(app).failed({}, 2);
    await app.dataSource.query(`DELETE FROM mnemosyne.${table} WHERE scope = $1`, [run.scope]);
    expect(await app.executions.reopen(run)).toEqual(failure('InvalidState', 'leftovers'));
  });

  it('refuses once a child was pruned', async () => {
    const acme = tenant(app);
    const parent = await acme.start();
    await acme.completed({ parentExecutionId: parent.executionId });
    await acme.age(2);
    unwrap(await app.executions.fail({ ...parent, failure: 1 }));
    expect(await acme.prune({ executionsEndedBefore: daysAgo(1) })).toEqual(
      pruned({ executions: 1 }),
    );
    expect(await app.executions.reopen(parent)).toEqual(failure('InvalidState', 'children'));
  });
});

describe('moveTo', () => {
  it('moves an unfinished execution, whose run then counts on the other version', async () => {
    const { acme, reasonletId } = await onProcedure();
    const next = await acme.remember('refund_v2', { parentId: reasonletId });
    const run = await acme.start({ reasonletId }, 1);
    unwrap(
      await app.executions.moveTo({ ...run, reasonletId: next.reasonletId, position: 'mapped' }),
    );

    expect(unwrap(await app.executions.position(run))).toEqual({
      position: 'mapped',
      nextOrdinal: 1,
    });
    unwrap(await app.executions.complete({ ...run, ...success }));
    expect([(await acme.metrics({ reasonletId })).runs, (await acme.metrics(next)).runs]).toEqual([
      1, 2,
    ]);
    expect(await app.executions.moveTo({ ...run, reasonletId })).toEqual(
      failure('InvalidState', 'completed'),
    );
  });

  it('stays within the lineage', async () => {
    const { acme, reasonletId } = await onProcedure();
    const unrelated = await acme.remember('ship');
    for (const run of [await acme.start({ reasonletId }), await acme.start()]) {
      const refused = await app.executions.moveTo({ ...run, reasonletId: unrelated.reasonletId });
      expect(refused).toEqual(failure('InvalidState', 'lineage'));
    }
  });
});

describe('retire', () => {
  it('waits for unfinished executions to move on, and lets none come back', async () => {
    const { acme, scope, reasonletId } = await onProcedure();
    const next = await acme.remember('refund_v2', { parentId: reasonletId });
    const [run, failed] = [await acme.start({ reasonletId }), await acme.failed({ reasonletId })];
    expect(await app.store.retire({ scope, reasonletId })).toEqual(
      failure('InvalidState', 'unfinished'),
    );

    unwrap(await app.executions.moveTo({ ...run, reasonletId: next.reasonletId }));
    unwrap(await app.store.retire({ scope, reasonletId }));
    const retired = failure('InvalidState', 'retired');
    expect(await app.executions.start({ scope, reasonletId, position: 0, ...by('ada') })).toEqual(
      retired,
    );
    expect(await app.executions.moveTo({ ...run, reasonletId })).toEqual(retired);
    expect(await app.executions.reopen(failed)).toEqual(retired);
    expect(await acme.remember('refund')).toMatchObject({ reasonletId, status: 'retired' });
  });

  itOnServer('sees an execution that started while it waited', async () => {
    const { scope, reasonletId } = await onProcedure();
    const starting = await holdOpen(app.dataSource, (manager) =>
      app.executions.start({ scope, reasonletId, position: 0, ...by('ada') }, { manager }),
    );
    const retiring = app.store.retire({ scope, reasonletId });
    await untilBlocked(app.dataSource);
    await starting.commit();
    expect(await retiring).toEqual(failure('InvalidState', 'unfinished'));
  });
});
