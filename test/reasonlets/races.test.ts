import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import { capture, graphOf } from '../support/fixtures.js';
import { holdOpen, untilBlocked } from '../support/locks.js';
import { failure } from '../support/results.js';
import { A_RUN, asked, inNewScope } from './scope.js';

describeOnServer('concurrent calls', () => {
  const app = useApp();
  const KEYED = { idempotencyKey: 'ticket-1' };
  const times = (count, call) => Promise.all(Array.from({ length: count }, (_, i) => call(i)));

  /** `second` has to wait for `first`, which commits only once it does. */
  async function race(first, second, end = 'commit') {
    const held = await holdOpen(app.dataSource, async (manager) =>
      unwrap(await first({ manager })),
    );
    const waiting = second();
    await untilBlocked(app.dataSource);
    await held[end]();
    return [held.value, await waiting];
  }

  it('make one Reasonlet of equal captures, and count each', async () => {
    const { remember, list } = inNewScope(app.store);
    const receipts = await times(24, (i) => remember({ question: `question ${i}` }));

    expect(receipts.filter(({ kind }) => kind === 'new_reasonlet')).toHaveLength(1);
    expect(await list()).toMatchObject([{ metrics: { runs: 24, successes: 24 } }]);
  });

  it('let the second create it when the first rolls back', async () => {
    const { scope, remember } = inNewScope(app.store);
    const first = (options) => app.store.remember(capture(scope, KEYED), options);
    const [, second] = await race(first, () => remember(KEYED), 'rollback');

    expect(second.kind).toBe('new_reasonlet');
  });

  it('number versions without gaps or repeats', async () => {
    const { remember } = inNewScope(app.store);
    const parentId = (await remember()).reasonletId;
    const receipts = await times(9, (i) => remember({ graph: graphOf(`tool${i}`), parentId }));

    expect(receipts.map(({ version }) => version).sort()).toEqual(
      receipts.map((_, i) => `1.${i + 1}`),
    );
  });

  it.each(['remember', 'recordExecution'])('of %s with one key count once', async (method) => {
    const { scope, remember, list } = inNewScope(app.store);
    const input =
      method === 'remember'
        ? capture(scope)
        : { scope, reasonletId: (await remember()).reasonletId, ...A_RUN };
    const call = (options) => app.store[method]({ ...input, ...KEYED }, options);
    const [first, second] = await race(call, call);

    expect(unwrap(second)).toEqual(first);
    expect(await list()).toMatchObject([{ metrics: { runs: method === 'remember' ? 1 : 2 } }]);
  });

  it('with one key and two requests refuse the second, and keep nothing of it', async () => {
    const { scope, list } = inNewScope(app.store);
    const remembering = (tool) => (options) =>
      app.store.remember(capture(scope, { ...KEYED, graph: graphOf(tool) }), options);
    const [, second] = await race(remembering('a'), remembering('b'));

    expect(second).toEqual(failure('InvalidState', 'idempotencyKey'));
    expect(await list()).toHaveLength(1);
  });

  it('count opposite verdicts on one run as one judged run', async () => {
    const { remember, judge, get, runs } = inNewScope(app.store);
    const receipt = await remember();
    await times(16, (i) => judge(receipt, { worked: i % 2 === 0 }));
    const won = Number((await runs(receipt))[0].verdict?.success);

    expect((await get(receipt)).metrics).toMatchObject({
      ...{ runs: 1, judgedRuns: 1 },
      ...{ successes: won, judgedSuccesses: won },
    });
  });

  it('show a cue that is learned during the approval', async () => {
    const { scope, remember, run, cuedBy } = inNewScope(app.store);
    const receipt = await remember({}, { requireReview: true });
    const approving = (options) => app.store.approve({ scope, ...receipt }, options);
    await race(approving, () => run(receipt, asked('late')));

    expect(await cuedBy('late')).toEqual([receipt.reasonletId]);
  });

  it('teach nothing to a Reasonlet that is being retired', async () => {
    const { scope, remember, search } = inNewScope(app.store);
    const receipt = await remember();
    const retiring = (options) => app.store.retire({ scope, ...receipt }, options);
    const [, late] = await race(retiring, () => remember({ question: 'late' }));

    expect(late.status).toBe('retired');
    expect(await search('late')).toEqual([]);
  });

  it('answer NotFound to feedback on a run that an erase removes meanwhile', async () => {
    const { scope, remember } = inNewScope(app.store);
    const { executionId } = await remember();
    const erasing = (options) => app.store.eraseScope({ scope }, options);
    const [, late] = await race(erasing, () => app.store.recordFeedback({ scope, executionId }));

    expect(late).toEqual(failure('NotFound'));
  });

  it('of rememberMany in opposite orders all succeed', async () => {
    const { scope, list } = inNewScope(app.store);
    const inputs = Array.from({ length: 30 }, (_, i) =>
      capture(scope, { graph: graphOf(`t${i}`) }),
    );
    const results = await times(4, (i) =>
      app.store.rememberMany(i % 2 ? inputs.toReversed() : inputs),
    );

    expect(results.flat().filter(({ ok }) => !ok)).toEqual([]);
    expect((await list()).map(({ metrics }) => metrics.runs)).toEqual(Array(30).fill(4));
  });
});
