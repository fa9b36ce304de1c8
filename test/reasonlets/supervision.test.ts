import { text } from 'node:stream/consumers';
import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { graphOf } from '../support/fixtures.js';
import { setBack } from '../support/lifecycle.js';
import { failure } from '../support/results.js';
import { asked, FAILED, inNewScope } from './scope.js';

const app = useApp();
const REVIEW = { requireReview: true };
const STALE = { ok: false, error: { code: 'InvalidState', detail: { stale: true } } };

const definition = (scope, overrides = {}) => ({
  scope,
  key: 'refund',
  name: 'Refund',
  graph: graphOf('find_order', 'refund'),
  cues: [asked('money back')],
  ...overrides,
});

describe('a write made against what a person saw', () => {
  it('lets one of several racing decisions through', async () => {
    const { scope, remember, get } = inNewScope(app.store);
    const { reasonletId } = await remember({}, REVIEW);
    const input = { scope, reasonletId, expected: { status: 'pending_review' as const } };
    const decisions = ['approve', 'reject', 'approve', 'reject'];
    const results = await Promise.all(decisions.map((decision) => app.store[decision](input)));

    expect(results.filter(({ ok }) => !ok)).toMatchObject([STALE, STALE, STALE]);
    const winner = decisions[results.findIndex(({ ok }) => ok)];
    expect((await get(input)).reasonlet.status).toBe(winner === 'approve' ? 'active' : 'retired');
  });

  it('does not supersede a version that the person never saw in force', async () => {
    const { scope, remember, get } = inNewScope(app.store);
    const { reasonletId: parentId } = unwrap(await app.store.define(definition(scope)));
    const first = await remember({ graph: graphOf('a'), parentId });
    const second = await remember({ graph: graphOf('b'), parentId });
    const approve = ({ reasonletId }, inForceId) =>
      app.store.approve({ scope, reasonletId, expected: { status: 'pending_review', inForceId } });

    unwrap(await approve(first, parentId));
    expect(await approve(second, parentId)).toMatchObject(STALE);
    expect((await get(first)).reasonlet.status).toBe('active');
    unwrap(await approve(second, first.reasonletId));
  });

  it('lets one of several racing verdicts through, and the next once it was seen', async () => {
    const { scope, remember, runs } = inNewScope(app.store);
    const receipt = await remember();
    const judge = (feedback) =>
      app.store.recordFeedback({ scope, executionId: receipt.executionId, ...feedback });
    const results = await Promise.all(
      ['a', 'b', 'c'].map((comment) => judge({ comment, utility: 1 / 3, expected: null })),
    );
    expect(results.filter(({ ok }) => !ok)).toMatchObject([STALE, STALE]);

    const expected = (await runs(receipt))[0]!.feedback;
    unwrap(await judge({ worked: false, expected }));
    expect(await judge({ worked: true, expected })).toMatchObject(STALE);
    expect((await runs(receipt))[0]!.feedback).toEqual({ ...expected, worked: false });
  });

  it('lets one of several racing renames through, whichever version each names', async () => {
    const { scope, remember, get } = inNewScope(app.store);
    const first = await remember({ name: 'Refund' });
    const second = await remember({
      graph: graphOf('a'),
      parentId: first.reasonletId,
      name: 'Refund',
    });
    const expected = { name: 'Refund' };
    const results = await Promise.all(
      [first, second, first].map(({ reasonletId }, index) =>
        app.store.rename({ scope, reasonletId, name: `Name ${index}`, expected }),
      ),
    );

    expect(results.filter(({ ok }) => !ok)).toMatchObject([STALE, STALE]);
    expect((await get(second)).reasonlet.name).toBe(`Name ${results.findIndex(({ ok }) => ok)}`);
  });

  it('lets one of several racing decisions on a lesson through', async () => {
    const { scope, remember } = inNewScope(app.store);
    await remember({ evaluation: { success: false, lesson: 'Check the policy first.' } });
    const lesson = async () => unwrap(await app.store.listLessons({ scope })).items[0]!;
    const { id: lessonId, status } = await lesson();
    const decisions = ['approveLesson', 'retireLesson', 'approveLesson', 'retireLesson'];
    const results = await Promise.all(
      decisions.map((decision) => app.store[decision]({ scope, lessonId, expected: { status } })),
    );

    expect(results.filter(({ ok }) => !ok)).toMatchObject([STALE, STALE, STALE]);
    const winner = decisions[results.findIndex(({ ok }) => ok)];
    expect((await lesson()).status).toBe(winner === 'approveLesson' ? 'active' : 'retired');
  });

  it('adopts a learned Reasonlet once, and never over another definition', async () => {
    const { scope, remember, get } = inNewScope(app.store);
    const { reasonletId } = await remember();
    const other = unwrap(await app.store.define(definition(scope, { graph: graphOf('x') })));
    const adopt = (changes) =>
      app.store.define(definition(scope, { adopts: reasonletId, ...changes }));

    expect(await adopt({})).toEqual(failure('InvalidState', 'key'));
    expect((await get(other)).reasonlet.status).toBe('active');
    expect(await adopt({ key: 'a', graph: graphOf('y') })).toEqual(failure('Validation', 'graph'));
    expect(unwrap(await adopt({ key: 'a' }))).toMatchObject({ reasonletId });
    expect(await adopt({ key: 'b' })).toMatchObject(STALE);
  });
});

describe('listing procedures', () => {
  const names = async (scope, query = {}) => {
    const found: string[] = [];
    let cursor;
    do {
      const page = unwrap(await app.store.listProcedures({ scope, limit: 2, cursor, ...query }));
      found.push(...page.items.map(({ reasonlet }) => reasonlet.name));
      cursor = page.nextCursor;
    } while (cursor);
    return found;
  };

  it('sorts the whole scope, page by page', async () => {
    const { scope, remember, run } = inNewScope(app.store);
    const [used, failing, recent] = [
      await remember({ name: 'used', graph: graphOf('a') }),
      await remember({ name: 'failing', graph: graphOf('b') }),
      await remember({ name: 'recent', graph: graphOf('c') }),
    ];
    await remember({ name: 'never worked', graph: graphOf('d'), ...FAILED });
    for (const outcome of [FAILED, FAILED]) await run(failing, outcome);
    for (const outcome of [{}, {}, FAILED]) await run(used, outcome);
    await run(recent);

    expect(await names(scope)).toEqual(['recent', 'failing', 'used']);
    expect(await names(scope, { orderBy: 'runs' })).toEqual(['used', 'failing', 'recent']);
    expect(await names(scope, { orderBy: 'failures' })).toEqual(['failing', 'used', 'recent']);
    expect(await names(scope, { orderBy: 'lastRun' })).toEqual(['recent', 'used', 'failing']);
    expect(await names(scope, { includeNeverWorked: true })).toContain('never worked');
  });

  it('shows a lineage once, by a version in use unless the filters choose another', async () => {
    const { scope, remember } = inNewScope(app.store);
    const { reasonletId: parentId } = await remember({ name: 'in use' });
    await remember({ name: 'waiting', graph: graphOf('notify'), parentId }, REVIEW);
    await remember({ name: 'failed', graph: graphOf('b'), parentId, ...FAILED });

    const { items } = unwrap(await app.store.listProcedures({ scope, includeNeverWorked: true }));
    expect(items).toMatchObject([{ reasonlet: { name: 'in use' }, versions: 3 }]);
    expect(await names(scope, { status: 'pending_review' })).toEqual(['waiting']);
    expect(await names(scope, { search: 'notify' })).toEqual(['waiting']);
  });

  it('finds each word in a name, key or tool, as plain text', async () => {
    const { scope, remember } = inNewScope(app.store);
    await remember({ name: 'Give 100% back', graph: graphOf('findOrder', 'pay_out') });
    await remember({ name: 'Give 1000 points', graph: graphOf('payxout') });
    unwrap(await app.store.define(definition(scope, { key: 'Returns' })));

    for (const search of ['0%', 'y_o', ' FINDORDER  give ']) {
      expect(await names(scope, { search })).toEqual(['Give 100% back']);
    }
    expect(await names(scope, { search: 'returns' })).toEqual(['Refund']);
    expect(await names(scope, { search: '\\' })).toEqual([]);
  });
});

it('reports runs by day and by the verdict that counts, and lists the failed ones', async () => {
  const { scope, remember, run, judge } = inNewScope(app.store);
  const flaky = await remember({ name: 'flaky' });
  const overruled = await run(flaky);
  await judge(overruled, { worked: false });
  await run(flaky, FAILED);
  await run(await remember({ graph: graphOf('b'), parentId: flaky.reasonletId }), FAILED);
  await remember({ name: 'never worked', graph: graphOf('never_worked'), ...FAILED });
  const steady = await remember({ graph: graphOf('steady') });
  const backdate = `UPDATE mnemosyne.executions SET ${setBack('ended_at', '$2')} WHERE id = $1`;
  await app.dataSource.query(backdate, [(await run(steady, FAILED)).executionId, '72 hours']);
  await app.dataSource.query(backdate, [steady.executionId, '24 hours']);

  const since = new Date(Date.now() - 36 * 3_600_000);
  expect(unwrap(await app.store.activity({ scope, since }))).toMatchObject({
    days: [
      { start: since, runs: 1, successes: 1 },
      { start: new Date(+since + 24 * 3_600_000), runs: 6, successes: 2 },
    ],
    failing: [
      { reasonlet: { name: 'flaky' }, runs: 5, successes: 2 },
      { reasonlet: { name: 'never worked' }, runs: 1, successes: 0 },
    ],
  });
  const failed = { scope, reasonletId: flaky.reasonletId, onlyFailed: true };
  expect(unwrap(await app.store.listExecutions(failed)).items).toMatchObject([
    { outcome: { success: false } },
    { id: overruled.executionId },
  ]);

  const ofLineage = { ...failed, allVersions: true, since, limit: 2 };
  const { items, nextCursor: cursor } = unwrap(await app.store.listExecutions(ofLineage));
  expect(items.map(({ reasonletId }) => reasonletId === flaky.reasonletId)).toEqual([false, true]);
  expect(unwrap(await app.store.listExecutions({ ...ofLineage, cursor })).items).toMatchObject([
    { id: overruled.executionId },
  ]);
  const lately = { scope, reasonletId: steady.reasonletId, since };
  expect(unwrap(await app.store.listExecutions(lately)).items).toMatchObject([
    { id: steady.executionId },
  ]);
});

it('keeps the question of a run that is marked as failed, as a leftover and not as a cue', async () => {
  const { scope, remember, judge } = inNewScope(app.store);
  const { reasonletId } = await remember();
  const question = 'where is my money';
  const run = await remember(asked(question));
  const ref = { scope, executionId: run.executionId };
  const isCue = async () =>
    unwrap(await app.store.listQuestions({ ...ref, reasonletId })).items.length > 0;
  expect(await isCue()).toBe(true);

  await judge(run, { worked: false });
  expect(await isCue()).toBe(false);
  expect(unwrap(await app.executions.get(ref)).question).toBe(question);

  const copy = { ...ref, scope: `${scope}-copy` };
  const source = unwrap(await app.store.exportScope({ scope }));
  unwrap(await app.store.importScope({ scope: copy.scope, source }));
  expect(unwrap(await app.executions.get(copy)).question).toBe(question);

  unwrap(await app.store.prune({ scope, leftoversEndedBefore: new Date() }));
  expect(unwrap(await app.executions.get(ref)).question).toBeNull();
});

it('lists the questions of a lineage through the codec, past one that cannot be decoded', async () => {
  const payloadCodec = {
    encode: (text) => btoa(text),
    decode: (text, { subjectId }) =>
      subjectId === 'gone' ? Promise.reject(new Error()) : atob(text),
  };
  const { store } = await boot(app.dataSource, { payloadCodec });
  const { scope, remember, run } = inNewScope(store);
  const first = await remember(asked('first'));
  await run(first, { ...asked('lost'), provenance: { source: 'test', subjectId: 'gone' } });
  const { reasonletId } = await remember({
    ...asked('last'),
    graph: graphOf('b'),
    parentId: first.reasonletId,
  });
  const questions = async (query) =>
    unwrap(await store.listQuestions({ scope, reasonletId, ...query }));

  const { items, nextCursor: cursor } = await questions({ limit: 2 });
  expect(items.map(({ question }) => question)).toEqual(['last', null]);
  const onlyFirst = { items: [{ question: 'first', defined: false }] };
  expect(await questions({ cursor })).toEqual(onlyFirst);
  expect(await questions({ executionId: first.executionId })).toEqual(onlyFirst);
});

it('keeps the later of two names when an export is imported again', async () => {
  const [source, copy] = [inNewScope(app.store), inNewScope(app.store)];
  const { reasonletId } = await source.remember();
  const rename = async ({ scope }, name) =>
    unwrap(await app.store.rename({ scope, reasonletId, name }));
  async function nameAfterImport() {
    const file = await text(unwrap(await app.store.exportScope({ scope: source.scope })));
    unwrap(await app.store.importScope({ scope: copy.scope, source: [file] }));
    return (await copy.get({ reasonletId })).reasonlet.name;
  }

  await nameAfterImport();
  await rename(source, 'Theirs');
  expect(await nameAfterImport()).toBe('Theirs');
  await rename(copy, 'Ours');
  expect(await nameAfterImport()).toBe('Ours');
});

it('renames a learned lineage, and leaves a defined one to define', async () => {
  const { scope, remember, get } = inNewScope(app.store);
  const first = await remember();
  const { reasonletId } = await remember({ graph: graphOf('b'), parentId: first.reasonletId });
  unwrap(await app.store.rename({ scope, reasonletId, name: 'Money back' }));
  expect((await get(first)).reasonlet.name).toBe('Money back');
  const later = await remember({ name: 'The agent’s', graph: graphOf('c'), parentId: reasonletId });
  expect((await get(later)).reasonlet.name).toBe('Money back');

  unwrap(await app.store.define(definition(scope)));
  const result = await app.store.rename({ scope, reasonletId, name: 'Other' });
  expect(result).toEqual(failure('InvalidState', 'define'));
});
