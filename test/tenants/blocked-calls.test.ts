import { setMaxListeners } from 'node:events';
import { PassThrough } from 'node:stream';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { connect, describeOnServer } from '../support/database.js';
import { capture, newScope } from '../support/fixtures.js';
import { by, tenant } from '../support/lifecycle.js';
import { holdOpen, isAnyScopeLocked, until, untilBlocked } from '../support/locks.js';
import { failure } from '../support/results.js';

const POOL_SIZE = 5;
const MANY = 3 * POOL_SIZE;

// Nothing times out, so a call that found the pool used up would hang the test.
const timeouts = { databaseMs: 600_000 };

describeOnServer('calls that are blocked in one scope', () => {
  const other = useApp();
  let dataSource;
  beforeAll(async () => {
    dataSource = await connect(other.url, { poolSize: POOL_SIZE });
  });
  afterAll(() => dataSource.destroy());

  const many = (call) => Promise.all(Array.from({ length: MANY }, (_, i) => call(i)));
  const held = (call) =>
    holdOpen(other.dataSource, async (manager) => unwrap(await call({ manager })));

  async function expectOthersToBeServed({ store }) {
    await untilBlocked(other.dataSource);
    const { remember, erase } = tenant({ store });
    await remember('refund', by('ada'));
    await erase('ada');
    // Two at once, as by a host whose transaction needs a second connection.
    await dataSource.transaction(() => dataSource.query('SELECT 1'));
  }

  it.each([
    ['', {}],
    [', through withTenant', { withTenant: (_, work) => dataSource.transaction(work) }],
  ])("leave the pool to others behind a host's long transaction%s", async (_, options) => {
    const app = await boot(dataSource, { timeouts, ...options });
    const scope = newScope();
    unwrap(await app.store.remember(capture(scope)));
    const long = await held((options) => other.store.remember(capture(scope), options));
    const writes = many(() => app.store.remember(capture(scope)));
    await expectOthersToBeServed(app).finally(long.commit);

    const [{ reasonletId }] = (await writes).map(unwrap);
    expect(unwrap(await app.store.get({ scope, reasonletId })).metrics.runs).toBe(MANY + 2);
  });

  it('leave it to others behind an import and an erase', async () => {
    const app = await boot(dataSource, { timeouts });
    const acme = tenant(app);
    await acme.remember('refund');
    const [header, ...rest] = await acme.lines();
    const source = new PassThrough();
    source.write(header);
    const importing = app.store.importScope({ scope: acme.scope, source });
    await until(() => isAnyScopeLocked(other.dataSource));
    const erasing = app.store.eraseSubject({ scope: acme.scope, subjectId: 'ada' });
    await untilBlocked(other.dataSource);

    (await many(() => app.store.remember(capture(acme.scope, by('bob'))))).map(unwrap);
    await expectOthersToBeServed(app);
    source.end(rest.join(''));
    [await importing, await erasing].map(unwrap);
  });

  it('leave it to others when they are many erases and imports, in many scopes', async () => {
    const app = await boot(dataSource, { timeouts });
    const source = await tenant(app).lines();
    const scopes = Array.from({ length: MANY }, () => newScope());
    const long = await holdOpen(other.dataSource, async (manager) => {
      for (const scope of scopes) unwrap(await other.store.eraseScope({ scope }, { manager }));
    });
    const erases = many((i) => app.store.eraseScope({ scope: scopes[i] }));
    const imports = many((i) => app.store.importScope({ scope: scopes[i], source }));
    await expectOthersToBeServed(app).finally(long.commit);

    [...(await erases), ...(await imports)].map(unwrap);
  });

  it('give up at their time-out, or when aborted', async () => {
    const { store } = await boot(dataSource, { timeouts: { databaseMs: 700 } });
    const scope = newScope();
    const long = await held((options) => other.store.eraseScope({ scope }, options));
    const signal = AbortSignal.timeout(300);
    setMaxListeners(2 * MANY, signal);
    const [timedOut, aborted] = await Promise.all([
      many(() => store.remember(capture(scope))),
      many(() => store.remember(capture(scope), { signal }).catch((error) => error)),
    ]).finally(long.commit);

    expect(timedOut).toEqual(Array(MANY).fill(failure('Unavailable', 'within 700 ms')));
    expect(aborted).toEqual(Array(MANY).fill(signal.reason));
    expect((await store.remember(capture(scope))).ok).toBe(true);
  });
});
