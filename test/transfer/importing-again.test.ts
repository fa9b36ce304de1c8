import { describe, expect, it } from '@jest/globals';
import { PassThrough } from 'node:stream';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { itOnServer } from '../support/database.js';
import { graphOf, vectorOf } from '../support/fixtures.js';
import { by, soon, tenant } from '../support/lifecycle.js';
import { holdOpen, until, untilBlocked } from '../support/locks.js';
import { failure } from '../support/results.js';

const app = useApp();

/** A source with one run of `refund`, and a copy of it. */
async function copied(prepare = async (_source) => undefined as unknown) {
  const [source, copy] = [tenant(app), tenant(app)];
  const refund = await source.remember('refund');
  const prepared = await prepare(source);
  const tryAgain = async () =>
    app.store.importScope({ scope: copy.scope, source: await source.lines() });
  const again = async () => unwrap(await tryAgain());
  await again();
  return { source, copy, refund, prepared, again, tryAgain };
}

async function foundBy({ scope }, question) {
  const hits = unwrap(await app.store.search({ scope, embedding: vectorOf(question), limit: 5 }));
  return hits.filter((hit) => hit.similarity > 0.999).map((hit) => hit.reasonlet.name);
}

const sorted = async (scope) => (await scope.lines()).sort();
const at = ({ scope }, { reasonletId }) => ({ scope, reasonletId });

it('brings the new runs, cues and counters, once', async () => {
  const { source, copy, refund, again } = await copied();
  for (let n = 0; n < 50; n++) {
    await source.run(refund, {
      question: `q${n}`,
      outcome: { success: n % 5 > 0 },
      ...by(`p${n}`),
    });
  }

  expect(await again()).toEqual({ reasonlets: 0, cues: 40, executions: 50, skipped: 3 });
  expect(await again()).toEqual({ reasonlets: 0, cues: 0, executions: 0, skipped: 93 });

  expect(await sorted(copy)).toEqual(await sorted(source));
  expect(await foundBy(copy, 'q7')).toEqual(['refund']);
});

it('keeps the runs and the feedback of the copy, and adds the feedback that it lacks', async () => {
  const { source, copy, refund, prepared, again } = await copied((s) => s.remember('refund'));
  const judge = async (scope, run, feedback) =>
    unwrap(await app.store.recordFeedback({ ...scope.ref(run), ...feedback }));
  await copy.run(refund);
  await judge(copy, refund, { worked: false });
  await judge(source, refund, { worked: true, comment: 'fine' });
  await judge(source, prepared, { worked: false });
  await source.run(refund);

  await again();
  await again();

  expect(await copy.metrics(refund)).toMatchObject({ runs: 4, successes: 2, judgedRuns: 2 });
  expect((await copy.execution(refund)).feedback).toEqual({ worked: false, comment: 'fine' });
});

/** Imports the source again, and does `work` once the import has found its Reasonlet in the copy. */
async function importAround(source, copy, work) {
  const [header, reasonlet, next, ...rest] = await source.lines();
  const file = new PassThrough();
  const importing = app.store.importScope({ scope: copy.scope, source: file });
  file.write(header + reasonlet + next);
  const waitingForLines = `
    SELECT FROM pg_stat_activity WHERE datname = current_database()
      AND state = 'idle in transaction' AND query LIKE 'SELECT mnemosyne.import_records%'`;
  await until(async () => (await app.dataSource.query(waitingForLines)).length > 0);
  await work();
  file.end(rest.join(''));
  return unwrap(await importing);
}

itOnServer('keeps a prune from taking a Reasonlet that its later lines refer to', async () => {
  const { source, copy, refund } = await copied();
  await source.run(refund);

  await importAround(source, copy, () => copy.prune({ reasonletsUnusedSince: soon() }));

  expect(await copy.metrics(refund)).toMatchObject({ runs: 2 });
});

itOnServer('lets a prune spend a key that it brings as spent', async () => {
  const start = { idempotencyKey: 'ticket' };
  const { source, copy } = await copied((s) => s.completed(start));
  await source.prune({ executionsEndedBefore: soon() });
  const lines = await source.lines();

  const importing = await holdOpen(app.dataSource, async (manager) =>
    unwrap(await app.store.importScope({ scope: copy.scope, source: lines }, { manager })),
  );
  await copy.prune({ executionsEndedBefore: soon() }).finally(importing.commit);

  await expect(copy.start(start)).rejects.toMatchObject({ code: 'InvalidState' });
});

itOnServer("retires a Reasonlet without a deadlock with a host's transaction", async () => {
  const { source, copy, refund } = await copied();
  unwrap(await app.store.retire(at(source, refund)));
  let retiring;

  await importAround(source, copy, () => {
    retiring = app.dataSource.transaction((manager) =>
      app.store.retire(at(copy, refund), { manager }),
    );
    return untilBlocked(app.dataSource);
  });

  expect(await retiring).toMatchObject({ ok: true });
  expect(await copy.reasonlet(refund)).toMatchObject({ status: 'retired' });
});

it('lets an execution finish on a Reasonlet that the copy has retired', async () => {
  const { source, copy, refund, again } = await copied();
  unwrap(await app.store.retire(at(copy, refund)));
  const run = await source.start({ reasonletId: refund.reasonletId });

  await again();
  unwrap(await app.executions.complete({ ...copy.ref(run), outcome: { success: true } }));

  expect(await copy.execution(run)).toMatchObject({ status: 'completed' });
  expect(await copy.reasonlet(refund)).toMatchObject({ status: 'retired' });
});

it.each(['source', 'copy'])('counts each run once after a prune of the %s', async (side) => {
  const both = await copied((source) => source.remember('refund'));
  const { source, copy, refund, again } = both;
  await source.run(refund, { outcome: { success: false } });
  await both[side].prune({ executionsEndedBefore: soon() });
  await source.run(refund);

  await again();
  await again();

  expect(await copy.metrics(refund)).toEqual(await source.metrics(refund));
});

it('carries on an execution that was unfinished, and counts it when it has ended', async () => {
  const { source, copy, refund, prepared, again } = await copied(async (s) =>
    s.start({ reasonletId: (await s.remember('refund')).reasonletId }, 1),
  );
  const run = source.ref(prepared);

  unwrap(await app.executions.step({ ...run, ordinal: 1, input: 'more', position: 2 }));
  await again();
  expect(await app.executions.position(copy.ref(run))).toEqual(await app.executions.position(run));

  unwrap(await app.executions.complete({ ...run, outcome: { success: true }, result: 'done' }));
  expect((await again()).executions).toBe(1);
  expect(await sorted(copy)).toEqual(await sorted(source));
  expect((await copy.metrics(refund)).runs).toBe(3);
});

it('refuses to mix the logs of an execution that went on in both', async () => {
  const { source, copy, prepared, tryAgain } = await copied((s) => s.start());
  for (const side of [source, copy]) {
    unwrap(await app.executions.step({ ...side.ref(prepared), ordinal: 0, input: 1, position: 1 }));
  }

  expect(await tryAgain()).toEqual(failure('InvalidState', /^line \d+: .*differently/));
});

it('brings what people decided at the source', async () => {
  const { source, copy, refund, prepared, again } = await copied(async (s) => {
    await s.define('v1', 'ship');
    await s.remember('adopted');
    const input = { ...by('bo'), scope: s.scope, outcome: { success: true }, question: 'waiting' };
    const waiting = { ...input, graph: graphOf('waiting'), embedding: vectorOf('waiting') };
    return unwrap(await app.store.remember(waiting, { requireReview: true }));
  });
  unwrap(await app.store.retire(at(source, refund)));
  unwrap(await app.store.approve(at(source, prepared)));
  await source.define('adopted');
  const { reasonletId: parentId } = await source.define('v2', 'ship');
  unwrap(await app.store.approve(at(source, await source.remember('variant', { parentId }))));

  await again();

  for (const question of ['refund', 'waiting', 'adopted', 'v1', 'v2', 'variant']) {
    expect([question, await foundBy(copy, question)]).toEqual([
      question,
      await foundBy(source, question),
    ]);
  }
  const everything = ({ scope }) => app.store.list({ scope });
  expect(await everything(copy)).toEqual(await everything(source));
  expect((await copy.define('v2', 'ship')).kind).toBe('unchanged');
});

it('does not undo what people decided in the copy', async () => {
  const { source, copy, refund, prepared, again } = await copied((s) => s.define('v1', 'ship'));
  await source.run(refund, { question: 'money back' });
  await source.run(prepared, { question: 'send it' });
  unwrap(await app.store.retire(at(copy, refund)));
  await copy.define('v2', 'ship');

  await again();

  expect((await copy.reasonlet(refund)).status).toBe('retired');
  expect((await copy.reasonlet(prepared)).status).toBe('superseded');
  expect([await foundBy(copy, 'money back'), await foundBy(copy, 'v1')]).toEqual([[], []]);
  expect(await foundBy(copy, 'v2')).toEqual(['v2']);
});

it('holds a new version of what the copy has defined for review, also in a file of only new records', async () => {
  const [source, copy] = [tenant(app), tenant(app)];
  const first = await source.remember('refund', by('ada'));
  unwrap(await app.store.importScope({ scope: copy.scope, source: await source.lines() }));
  await copy.define('refund');
  const shortcut = await source.remember('shortcut', { parentId: first.reasonletId, ...by('bo') });
  await source.erase('ada');

  unwrap(await app.store.importScope({ scope: copy.scope, source: await source.lines() }));

  expect((await copy.reasonlet(shortcut)).status).toBe('pending_review');
});

it('refuses a key that each side defined by itself', async () => {
  const { source, copy, tryAgain } = await copied();
  await source.define('there', 'ship');
  await copy.define('here', 'ship');

  expect(await tryAgain()).toEqual(failure('InvalidState', 'key'));
});

it.each([0, 1])('counts no pruned run again as backups return, beside %i new', async (added) => {
  const { source, copy, refund, again } = await copied();
  const oldest = await source.lines();
  await source.run(refund, { outcome: { success: false } });
  await again();
  await copy.prune({ executionsEndedBefore: soon() });
  unwrap(await app.store.importScope({ scope: copy.scope, source: oldest }));
  if (added) await source.run(refund);

  await again();
  expect(await copy.metrics(refund)).toMatchObject({ runs: 2 + added, successes: 1 + added });
});

describe('after runs in both', () => {
  const fail = { outcome: { success: false } };

  it('refuses to count a pruned run again', async () => {
    const { source, copy, refund, again, tryAgain } = await copied();
    const oldest = await source.lines();
    await source.run(refund);
    await again();
    await copy.prune({ executionsEndedBefore: soon() });
    unwrap(await app.store.importScope({ scope: copy.scope, source: oldest }));
    for (const side of [source, copy]) await side.run(refund);

    expect(await tryAgain()).toEqual(failure('InvalidState', 'both here and at the source'));
  });

  it.each(['source', 'copy'])(
    'refuses what a prune of the %s has made uncountable',
    async (side) => {
      const both = await copied();
      const { source, copy, refund, tryAgain } = both;
      for (let n = 0; n < 8; n++) await source.run(refund, fail);
      for (let n = 0; n < 14; n++) await copy.run(refund);
      await both[side].prune({ executionsEndedBefore: soon() });
      const before = await sorted(copy);

      expect(await tryAgain()).toEqual(failure('InvalidState', 'both here and at the source'));
      expect(await sorted(copy)).toEqual(before);
    },
  );

  it('counts exactly while each run is imported before it is pruned, in both directions', async () => {
    const { source, copy, refund, again } = await copied();
    for (let round = 1; round <= 3; round++) {
      await source.prune({ executionsEndedBefore: soon() });
      await source.run(refund, fail);
      await copy.run(refund);
      await again();
      unwrap(await app.store.importScope({ scope: source.scope, source: await copy.lines() }));

      const expected = { runs: 1 + 2 * round, successes: 1 + round };
      expect([await source.metrics(refund), await copy.metrics(refund)]).toMatchObject([
        expected,
        expected,
      ]);
    }
  });
});
