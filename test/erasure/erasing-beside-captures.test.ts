import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { connect, describeOnServer, itUnlessCitus } from '../support/database.js';
import { capture, newScope, wordEmbedder } from '../support/fixtures.js';
import { by, daysAgo, tenant, setBack } from '../support/lifecycle.js';
import { holdOpen, untilBlocked } from '../support/locks.js';
import { failure } from '../support/results.js';

const app = useApp();

const ERASES = [
  ['eraseSubject', { subjectId: 'ada' }],
  ['eraseScope', {}],
] as const;

describe.each(ERASES)('%s', (method, subject) => {
  const erase = ({ scope }, options = {}, instance?) =>
    (instance ?? app).store[method]({ scope, ...subject }, options);

  it('stops a capture that another instance has under way, and none that begins later', async () => {
    const acme = tenant(app);
    const words = wordEmbedder();
    let erased;
    const embed = async (texts) => {
      await (erased ??= erase(acme));
      return words.embed(texts);
    };
    const { memory } = await boot(app.dataSource, { embedder: { ...words, embed } });
    const { embedding: _, ...input } = capture(acme.scope, by('ada'));

    expect(await memory.remember(input)).toEqual(failure('InvalidState', 'erased'));
    expect(await acme.records('execution')).toEqual([]);
    expect(unwrap(await memory.remember(input)).kind).toBe('new_reasonlet');
  });

  it('stops every kind of capture by the time that it began', async () => {
    const acme = tenant(app);
    const { scope } = acme;
    const options = { startedAt: performance.now() - 60_000 };
    unwrap(await erase(acme));
    const { reasonletId } = await acme.define('refund');
    const run = { scope, reasonletId, ...by('ada') };

    expect([
      ...(await app.store.rememberMany([capture(scope, by('ada'))], options)),
      await app.store.recordExecution({ ...run, outcome: { success: true } }, options),
      await app.executions.start({ ...run, position: 0 }, options),
    ]).toEqual(Array(3).fill(failure('InvalidState', 'erased')));
    expect((await app.store.remember(capture(newScope(), by('ada')), options)).ok).toBe(true);
    expect((await app.store.remember(capture(scope, by('bo')), options)).ok).toBe(
      method === 'eraseSubject',
    );
  });

  itUnlessCitus.each(['REPEATABLE READ', 'SERIALIZABLE'] as const)(
    'refuses a %s transaction, and leaves it usable',
    async (level) => {
      await app.dataSource.transaction(level, async (manager) => {
        expect(await erase(tenant(app), { manager })).toEqual(
          failure('InvalidState', 'READ COMMITTED'),
        );
        expect((await app.store.remember(capture(newScope(), by('ada')), { manager })).ok).toBe(
          true,
        );
      });
    },
  );

  describeOnServer('in a race', () => {
    it.each(['read committed', 'repeatable read'])(
      'takes a capture that commits while it waits, by default in %s',
      async (level) => {
        const acme = tenant(app);
        const options = `-c default_transaction_isolation=${level.replace(' ', '\\ ')}`;
        const dataSource = await connect(app.directUrl, { extra: { options } });
        const capturing = await holdOpen(app.dataSource, (manager) =>
          app.store.remember(capture(acme.scope, by('ada')), { manager }),
        );
        const erasing = erase(acme, {}, await boot(dataSource)).finally(() => dataSource.destroy());
        await untilBlocked(app.dataSource);
        await capturing.commit();
        expect(unwrap(await erasing)).toEqual({ reasonlets: 1, executions: 1 });
      },
    );

    itUnlessCitus('stops a capture whose snapshot is older than the erase', async () => {
      const acme = tenant(app);
      await app.dataSource.transaction('REPEATABLE READ', async (manager) => {
        const startedAt = performance.now();
        await manager.query('SELECT 1');
        unwrap(await erase(acme));
        const result = await app.store.remember(capture(acme.scope, by('ada')), {
          manager,
          startedAt,
        });
        expect(result).toEqual(failure('Conflict'));
      });
      expect(await acme.records('execution')).toEqual([]);
    });

    it('makes feedback that waited for it NotFound', async () => {
      const acme = tenant(app);
      const run = acme.ref(await acme.remember('refund', by('ada')));
      const erasing = await holdOpen(app.dataSource, (manager) => erase(acme, { manager }));
      const feedback = app.store.recordFeedback({ ...run, worked: false });
      await untilBlocked(app.dataSource);
      await erasing.commit();
      expect(await feedback).toEqual(failure('NotFound'));
    });
  });
});

it.each([
  ['Date.now()', Date.now()],
  ['NaN', NaN],
])('refuses %s as a start, which no erase could stop', async (_, startedAt) => {
  expect(await app.store.remember(capture(newScope()), { startedAt })).toEqual(
    failure('Validation', 'startedAt'),
  );
});

it.each([
  ['an erase', () => tenant(app).erase('bo')],
  ['a prune of every scope', () => app.store.prune({ cuesCreatedBefore: daysAgo(9) })],
])("after a day, %s drops a scope's marker, and a person's lasts", async (_, act) => {
  const [acme, gone] = [tenant(app), tenant(app)];
  await acme.erase('ada');
  unwrap(await app.store.eraseScope({ scope: gone.scope }));
  await app.dataSource.query(`
    UPDATE mnemosyne.erased_subjects SET ${setBack('erased_at', "'25 hours'")};
    UPDATE mnemosyne.erasure_markers
    SET ${setBack('erased_at', "'25 hours'")}, ${setBack('expires_at', "'25 hours'")}`);
  await act();

  expect(await app.dataSource.query('SELECT FROM mnemosyne.erasure_markers')).toEqual([]);
  const options = { startedAt: performance.now() - 26 * 3_600_000 };
  expect((await app.store.remember(capture(gone.scope, by('ada')), options)).ok).toBe(true);
  expect(await app.store.remember(capture(acme.scope, by('ada')), options)).toEqual(
    failure('InvalidState', 'erased'),
  );
});

it('refuses a retry of an erased run by its key, also in a copy, and takes a new key', async () => {
  const [acme, copy] = [tenant(app), tenant(app)];
  const { reasonletId } = await acme.define('ship');
  async function captureAll({ scope }, key) {
    const keyed = (kind) => ({ ...by('ada'), idempotencyKey: `${key} ${kind}` });
    const run = { scope, reasonletId };
    return [
      ...(await app.store.rememberMany([capture(scope, keyed('many'))])),
      await app.store.remember(capture(scope, keyed('one'))),
      await app.store.recordExecution({ ...run, ...keyed('run'), outcome: { success: true } }),
      await app.executions.start({ ...run, ...keyed('start'), position: 0 }),
    ];
  }
  (await captureAll(acme, 'first')).map(unwrap);
  await acme.erase('ada');
  unwrap(await app.store.importScope({ scope: copy.scope, source: await acme.lines() }));

  for (const each of [acme, copy]) {
    expect(await captureAll(each, 'first')).toEqual(
      Array(4).fill(failure('InvalidState', 'erased')),
    );
    expect(await captureAll(each, 'second')).toMatchObject(Array(4).fill({ ok: true }));
  }
});

it('leaves markers by which one person cannot be linked across scopes', async () => {
  const tenants = [tenant(app), tenant(app)];
  for (const each of tenants) await each.erase('ada');

  const digests = await app.dataSource.query(
    'SELECT DISTINCT digest FROM mnemosyne.erased_subjects WHERE scope = ANY ($1)',
    [tenants.map(({ scope }) => scope)],
  );
  expect(digests).toHaveLength(2);
});
