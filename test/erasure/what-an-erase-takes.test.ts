import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { by, soon, tenant } from '../support/lifecycle.js';
import { holdOpen } from '../support/locks.js';
import { failure } from '../support/results.js';

const app = useApp();
const impersonal = (subjectId) => ({ impersonal: true, ...by(subjectId) });
const NOTHING = { reasonlets: 0, executions: 0 };

it.each([
  ['eraseSubject', {}],
  ['eraseSubject', { subjectId: null }],
  ['eraseSubject', { subjectId: '' }],
  ['eraseScope', { subjectId: 'ada' }],
  ['eraseScope', { subjectId: undefined }],
])('%s with %p cannot erase a tenant', async (method, fields) => {
  const acme = tenant(app);
  const refund = await acme.remember('refund');
  expect(await app.store[method]({ scope: acme.scope, ...fields })).toEqual(
    failure('Validation', 'subjectId'),
  );
  expect(await acme.hasExecution(refund)).toBe(true);
});

it('eraseScope leaves no row of the scope, and every row of another', async () => {
  const [acme, other] = [tenant(app), tenant(app)];
  for (const each of [acme, other]) {
    await each.completed({ idempotencyKey: 'spent' });
    await each.prune({ executionsEndedBefore: soon() });
    const { reasonletId } = await each.define('written');
    const evaluation = { success: false, lesson: 'Check the order first.' };
    await each.remember('adapted', { parentId: reasonletId, evaluation });
    await each.erase('ada');
    unwrap(await app.store.addCheck({ scope: each.scope, tool: 'refund', needs: 'find_order' }));
    // Only a codec makes one.
    await app.dataSource.query(`INSERT INTO mnemosyne.hash_keys VALUES ($1, 'key')`, [each.scope]);
    const { executionId } = await each.start({ reasonletId }, 1);
    await each.start({ parentExecutionId: executionId });
    // Only an agent makes these.
    await app.dataSource.query(
      `WITH run AS (
         INSERT INTO mnemosyne.open_runs (scope, execution_id, saved_at) VALUES ($1, $2, now())
       ), facts AS (
         INSERT INTO mnemosyne.run_facts (scope, execution_id, ended_at, trusted, facts)
         VALUES ($1, $2, now(), true, '{}'))
       INSERT INTO mnemosyne.turns (scope, execution_id, id, ordinal, content)
       VALUES ($1, $2, 'turn', 0, '{}')`,
      [each.scope, executionId],
    );
  }
  const before = await other.lines();

  expect(unwrap(await app.store.eraseScope({ scope: acme.scope }))).toEqual({
    reasonlets: 2,
    executions: 3,
  });
  const tables = await app.dataSource.query(`
    SELECT table_name AS name FROM information_schema.columns
    WHERE table_schema = 'mnemosyne' AND column_name = 'scope'`);
  for (const { name } of tables) {
    const rows = await app.dataSource.query(
      `SELECT scope FROM mnemosyne.${name} WHERE scope = ANY ($1)`,
      [[acme.scope, other.scope]],
    );
    expect([name, ...new Set(rows.map(({ scope }) => scope))]).toEqual([name, other.scope]);
  }
  expect(await other.lines()).toEqual(before);
});

describe('eraseSubject', () => {
  it('takes more judged runs out of the counters than the recent verdicts hold', async () => {
    const acme = tenant(app);
    const refund = await acme.remember('refund', impersonal('bo'));
    for (let run = 0; run < 48; run++) {
      await acme.run(refund, { evaluation: { success: run % 2 === 0 }, ...by('ada') });
    }

    await acme.erase('ada');

    const { metrics } = unwrap(await app.store.get({ ...refund, scope: acme.scope }));
    expect(metrics).toMatchObject({ runs: 1, successes: 1, judgedRuns: 0, judgedSuccesses: 0 });
  });

  it('removes their Reasonlets, and detaches the runs and versions of others', async () => {
    const acme = tenant(app);
    const theirs = await acme.remember('refund', by('ada'));
    const { reasonletId } = theirs;
    const finished = await acme.run(theirs, { question: 'money back', ...by('bo') });
    const unfinished = await acme.start({ reasonletId, ...by('bo') }, 2);
    await acme.start({ reasonletId, ...by('ada') }, 1);
    const version = await acme.remember('refund_v2', { parentId: reasonletId, ...by('bo') });

    expect(await acme.erase('ada')).toEqual({ reasonlets: 1, executions: 2 });
    expect([await acme.hasReasonlet(theirs), await acme.hasExecution(finished)]).toEqual([
      false,
      true,
    ]);
    expect((await acme.reasonlet(version)).parentId).toBeNull();
    expect(await acme.execution(unfinished)).toMatchObject({ status: 'active', reasonletId: null });
    expect(unwrap(await app.executions.inputs(unfinished))).toHaveLength(2);
    expect(
      unwrap(await app.executions.complete({ ...unfinished, outcome: { success: true } })).changed,
    ).toBe(true);
    expect(await acme.erase('ada')).toEqual(NOTHING);
  });

  it('keeps the runs, results and feedback of all who supplied the same graph later', async () => {
    const acme = tenant(app);
    const { reasonletId } = await acme.remember('refund', by('ada'));
    for (let person = 0; person < 100; person++) await acme.remember('refund', by(`p${person}`));
    const bos = await acme.completed({ reasonletId, ...by('bo') }, 1);
    unwrap(await app.store.recordFeedback({ ...bos, worked: true, comment: 'quick' }));

    expect(await acme.erase('ada')).toEqual({ reasonlets: 1, executions: 1 });

    expect(await acme.records('reasonlet')).toEqual([]);
    expect(await acme.records('execution')).toHaveLength(101);
    unwrap(await app.store.recordFeedback({ ...bos, worked: false }));
    expect(await acme.execution(bos)).toMatchObject({
      reasonletId: null,
      result: 'done',
      feedback: { worked: false, comment: 'quick' },
    });
  });

  it('leaves their retired graph retired, with nothing of theirs in it, also in a copy', async () => {
    const [acme, copy] = [tenant(app), tenant(app)];
    const provenance = { source: 'ada-s', subjectId: 'ada', runId: 'ada-r', tags: ['ada-t'] };
    const theirs = await acme.remember('mail_ada', { name: 'ada-n', intent: 'ada-i', provenance });
    const { reasonletId } = theirs;
    const bos = await acme.run(theirs, by('bo'));
    unwrap(await app.store.retire({ scope: acme.scope, reasonletId }));

    expect(await acme.erase('ada')).toEqual({ reasonlets: 1, executions: 1 });

    const stored = await app.dataSource.query(
      'SELECT r::text FROM mnemosyne.reasonlets r WHERE scope = $1',
      [acme.scope],
    );
    expect(JSON.stringify([stored, await acme.lines()])).not.toMatch(/_ada|ada-[srtni]\b|\bada\b/);
    expect((await acme.execution(bos)).reasonletId).toBe(reasonletId);
    unwrap(await app.store.importScope({ scope: copy.scope, source: await acme.lines() }));
    for (const each of [acme, copy]) {
      expect(await each.remember('mail_ada')).toMatchObject({ reasonletId, status: 'retired' });
    }
  });

  it("keeps another person's child of their execution", async () => {
    const acme = tenant(app);
    const child = await acme.start({
      parentExecutionId: (await acme.start(by('ada'))).executionId,
      ...by('bo'),
    });
    await acme.erase('ada');
    expect(await acme.execution(child)).toMatchObject({
      status: 'active',
      parentExecutionId: null,
    });
  });

  it('leaves a Reasonlet that stays as if they had never run it', async () => {
    const acme = tenant(app);
    const refund = await acme.remember('refund', by('bo'));
    const before = await acme.metrics(refund);
    for (let turn = 0; turn < 25; turn++) {
      const run = await acme.run(refund, {
        question: `q${turn}`,
        outcome: { success: turn % 2 === 0 },
        ...by('ada'),
      });
      if (turn % 3 === 0)
        unwrap(await app.store.recordFeedback({ ...acme.ref(run), worked: turn % 4 === 0 }));
    }

    expect(await acme.erase('ada')).toEqual({ reasonlets: 0, executions: 25 });
    expect(await acme.metrics(refund)).toEqual(before);
    expect(await acme.records('cue')).toMatchObject([{ subjectId: 'bo' }]);
    expect((await acme.records('reasonlet'))[0].recentVerdicts).toMatch(/^-*s?$/);
  });

  it.each([false, true])(
    'leaves no exact time of theirs (runs pruned first: %p)',
    async (pruneFirst) => {
      const acme = tenant(app);
      const refund = await acme.remember('refund', impersonal('ada'));
      const other = await acme.run(refund, {
        question: 'money back',
        outcome: { success: true },
        ...by('bo'),
      });
      await acme.run(refund, by('ada'));
      const timesIn = (records) => JSON.stringify(records).match(/\d\d:\d\d:\d\d\.\d+/g) ?? [];
      const [bosTime] = timesIn(
        (await acme.records('execution')).find(({ id }) => id === other.executionId),
      );
      const theirTimes = timesIn(await acme.lines()).filter((time) => time !== bosTime);
      if (pruneFirst) await acme.prune({ executionsEndedBefore: soon() });

      await acme.erase('ada');
      expect(theirTimes.length).toBeGreaterThan(2);
      expect(timesIn(await acme.lines()).filter((time) => theirTimes.includes(time))).toEqual([]);
      expect(await acme.hasReasonlet(refund)).toBe(true);
    },
  );

  it.each([
    ['only their runs', false, () => undefined],
    ['only their pruned runs', false, (acme) => acme.prune({ executionsEndedBefore: soon() })],
    ["another's run", true, (acme, refund) => acme.run(refund, by('bo'))],
    ['a run about nobody', true, (acme, refund) => acme.run(refund)],
    [
      "another's unfinished execution",
      true,
      (acme, { reasonletId }) => acme.start({ reasonletId, ...by('bo') }),
    ],
    [
      "another's cue, whose run was pruned",
      true,
      async (acme, refund) => {
        await acme.run(refund, { question: 'money back', ...by('bo') });
        await acme.prune({ executionsEndedBefore: soon() });
      },
    ],
    ['a tombstone', true, ({ scope }, { reasonletId }) => app.store.retire({ scope, reasonletId })],
  ])('an impersonal Reasonlet with %s stays: %p', async (_, stays, prepare) => {
    const acme = tenant(app);
    const refund = await acme.remember('refund', impersonal('ada'));
    await prepare(acme, refund);
    await acme.erase('ada');
    expect(await acme.hasReasonlet(refund)).toBe(stays);
    expect((await acme.lines()).join()).not.toContain('"ada"');
  });

  it('keeps a procedure that people wrote', async () => {
    const acme = tenant(app);
    const written = await acme.define('refund');
    await acme.run(written, by('ada'));
    await acme.erase('ada');
    expect(await acme.metrics(written)).toMatchObject({
      runs: 0,
      lastExecutedAt: null,
      lastSuccessAt: null,
    });
  });

  it('passes the intent on to the next supplier, and erases it with that one', async () => {
    const acme = tenant(app);
    const refund = await acme.remember('refund', { intent: 'from ada', ...impersonal('ada') });
    for (const name of ['bo', 'cy'])
      await acme.run(refund, { question: name, intent: `from ${name}`, ...by(name) });

    await acme.erase('ada');
    expect((await acme.reasonlet(refund)).intent).toBe('from bo');
    await acme.erase('bo');
    expect((await acme.reasonlet(refund)).intent).toBe('from cy');
  });

  it("is one transaction, which can be the caller's", async () => {
    const acme = tenant(app);
    await acme.remember('refund', by('ada'));
    const before = await acme.lines();
    const transaction = await holdOpen(app.dataSource, (manager) =>
      app.store.eraseSubject({ scope: acme.scope, subjectId: 'ada' }, { manager }),
    );
    await transaction.rollback();
    expect(unwrap(transaction.value)).toEqual({ reasonlets: 1, executions: 1 });
    expect(await acme.lines()).toEqual(before);
  });
});
