import { PassThrough, Readable } from 'node:stream';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { connect, itOnServer, itUnlessCitus } from '../support/database.js';
import { newScope } from '../support/fixtures.js';
import { by, tenant } from '../support/lifecycle.js';
import { failure } from '../support/results.js';
import { largeScope, sampleScope } from './sample-scope.js';

// With a pool of one, any call after a leak would time out.
const app = useApp({}, { poolSize: 1 });

let acme;
beforeAll(async () => {
  acme = await largeScope(app);
});

/** An export that has been read up to its header, with more left to fetch. */
async function begunExport(options = {}, store = app.store) {
  const stream: Readable = unwrap(await store.exportScope({ scope: acme.scope }, options));
  const lines = stream[Symbol.asyncIterator]();
  await lines.next();
  return { stream, rest: () => Readable.from(lines).toArray() };
}

const poolIsFree = async () => (await app.store.list({ scope: acme.scope })).ok;
const closed = (stream) => new Promise((resolve) => stream.once('close', resolve));

/** Each ends an export early, and resolves when the stream has closed. */
const ENDINGS = [
  ['destroyed', (stream) => closed(stream.destroy())],
  ['aborted', (stream, controller) => Promise.all([closed(stream), controller.abort()])],
] as const;

describe('an export', () => {
  it('takes no connection until it is read, and survives an abort that nobody listens for', async () => {
    const controller = new AbortController();
    const stream = unwrap(
      await app.store.exportScope({ scope: acme.scope }, { signal: controller.signal }),
    );
    expect(await poolIsFree()).toBe(true);
    await Promise.all([closed(stream), controller.abort()]);
    await expect(stream.toArray()).rejects.toMatchObject({ name: 'AbortError' });
  });

  it.each(ENDINGS)('gives its connection back when %s', async (_, end) => {
    const controller = new AbortController();
    await end((await begunExport({ signal: controller.signal })).stream, controller);
    expect(await poolIsFree()).toBe(true);
  });

  itUnlessCitus.each(ENDINGS)(
    "closes its cursor in the caller's transaction when %s",
    async (_, end) => {
      await app.dataSource.transaction(async (manager) => {
        const cursors = () => manager.query(`SELECT FROM pg_cursors WHERE name LIKE 'mnemosyne%'`);
        const controller = new AbortController();
        const { stream } = await begunExport({ manager, signal: controller.signal });
        expect(await cursors()).toHaveLength(1);
        await end(stream, controller);
        expect(await cursors()).toHaveLength(0);
      });
    },
  );

  it('gives its connection back when abandoned, and tells a reader who returns', async () => {
    const impatient = await boot(app.dataSource, {
      timeouts: { maintenanceMs: 2_000, databaseMs: 60_000 },
    });
    const { rest } = await begunExport({}, impatient.store);
    unwrap(await impatient.store.list({ scope: acme.scope }));
    await expect(rest()).rejects.toMatchObject({
      code: 'Unavailable',
      message: expect.stringContaining('not read'),
    });
  });

  it("fails when read on after the caller's transaction has ended", async () => {
    const { rest } = await app.dataSource.transaction((manager) => begunExport({ manager }));
    await expect(rest()).rejects.toThrow('transaction has ended');
    expect(await poolIsFree()).toBe(true);
  });

  itOnServer('shows one snapshot, whatever is written or erased while it is read', async () => {
    const before = await acme.lines();
    const { rest } = await begunExport();
    const dataSource = await connect(app.url);
    const { store, executions } = await boot(dataSource);
    unwrap(await store.eraseScope({ scope: acme.scope }));
    unwrap(await executions.start({ scope: acme.scope, position: 0, ...by('ada') }));
    await dataSource.destroy();

    expect((await rest()).join('') === before.slice(1).join('')).toBe(true);
    acme = await largeScope(app);
  });
});

describe('an import', () => {
  it('of an export of the same store needs one connection', async () => {
    const source = unwrap(await app.store.exportScope({ scope: acme.scope }));
    expect(unwrap(await app.store.importScope({ scope: newScope(), source })).executions).toBe(3);
  });

  it('of an export through other streams needs one connection, given one manager', async () => {
    await app.dataSource.transaction(async (manager) => {
      const source = unwrap(await app.store.exportScope({ scope: acme.scope }, { manager })).pipe(
        new PassThrough(),
      );
      expect(
        unwrap(await app.store.importScope({ scope: newScope(), source }, { manager })).executions,
      ).toBe(3);
    });
  });

  async function stalledSource(onStall = () => {}) {
    const lines = await (await sampleScope(app)).acme.lines();
    return (async function* () {
      yield* lines.slice(0, -1);
      await new Promise(onStall);
    })();
  }

  it('gives up on a source that stalls', async () => {
    const { store } = await boot(app.dataSource, { timeouts: { maintenanceMs: 2_000 } });
    const copy = tenant(app);
    const result = await store.importScope({ scope: copy.scope, source: await stalledSource() });
    expect(result).toEqual(failure('Unavailable', 'source'));
    expect(await copy.lines()).toHaveLength(2);
  });

  it('can be aborted while it waits for its source', async () => {
    const controller = new AbortController();
    const source = await stalledSource(() => controller.abort(new Error('enough')));
    const copy = tenant(app);
    await expect(
      app.store.importScope({ scope: copy.scope, source }, { signal: controller.signal }),
    ).rejects.toThrow('enough');
    expect(await copy.lines()).toHaveLength(2);
  });
});
