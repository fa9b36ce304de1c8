import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { createEmbeddedDataSource } from 'nestjs-mnemosyne/embedded';
import { DataSource, EntitySchema } from 'typeorm';
import { boot } from '../support/app.js';
import { capture, newScope } from '../support/fixtures.js';

const Note = new EntitySchema({ name: 'note', columns: { id: { type: 'int', primary: true } } });

describe('the connection to an embedded database in memory', () => {
  let dataSource;
  let app: Awaited<ReturnType<typeof boot>>;

  beforeAll(async () => {
    process.env.PGSSLMODE = 'require';
    const url = 'postgres://someone@127.0.0.1:1/elsewhere?sslmode=require';
    const typeorm = { entities: [Note], synchronize: true, url };
    dataSource = await createEmbeddedDataSource({ typeorm });
    app = await boot(dataSource);
    unwrap(await app.migrator.migrate());
  });
  afterAll(() => dataSource?.destroy());

  it("serves the host's entities, and keeps concurrent transactions apart", async () => {
    const outcomes = await Promise.allSettled(
      [1, 2, 3].map((id) =>
        dataSource.transaction(async (manager) => {
          await manager.insert(Note, { id });
          if (id === 2) throw new Error('rolled back');
        }),
      ),
    );

    expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(await dataSource.manager.find(Note)).toEqual([{ id: 1 }, { id: 3 }]);
  });

  it('has a clock that keeps writes of one millisecond in order', async () => {
    // The hash sets the readings some microseconds apart, as any write would.
    const [{ times }] = await dataSource.query(`
      SELECT count(DISTINCT clock_timestamp())::int AS times FROM generate_series(1, 100) n
      WHERE md5(repeat(n::text, 10000)) <> ''`);

    expect(times).toBe(100);
  });

  it('gives each query its own answer after errors', async () => {
    const statements = ['SELECT 1 / $1', 'SELECT $1::int AS n', 'SELEKT $1', 'SELECT $1 + 1 AS n'];
    const answers = await Promise.all(
      statements.map((text) => dataSource.query(text, [0]).catch(({ code }) => code)),
    );
    expect(answers).toEqual(['22012', [{ n: 0 }], '42601', [{ n: 1 }]]);
  });

  it('carries megabytes of binary data both ways', async () => {
    const bytes = Buffer.alloc(5_000_000, 'X\0\0\0\x04');
    const [{ echo }] = await dataSource.query('SELECT $1::bytea AS echo', [bytes]);
    expect(bytes.equals(echo)).toBe(true);
  });

  it.each([
    ['an open', 'SELECT 1'],
    ['a failed', 'SELECT 1 / 0'],
  ])('does not inherit %s transaction or settings from the last one', async (_, statement) => {
    const [client, release] = await dataSource.driver.obtainMasterConnection();
    await client.query(`SET work_mem = '77MB'`);
    await client.query('BEGIN; INSERT INTO note VALUES (99)');
    await client.query(statement).catch(() => undefined);
    release(true);

    expect(await dataSource.query('SELECT * FROM note WHERE id = 99')).toEqual([]);
    expect(await dataSource.query('SHOW work_mem')).not.toEqual([{ work_mem: '77MB' }]);
  });

  it('is replaced after an abort that arrives while a query is out', async () => {
    const scope = newScope();
    const controller = new AbortController();
    const [client, release] = await dataSource.driver.obtainMasterConnection();
    client.connection.once('dataRow', () => controller.abort());
    release();

    // The cancel comes too late, as it may on a server, so the call's result stands.
    const { signal } = controller;
    const { reasonletId } = unwrap(await app.store.remember(capture(scope), { signal }));

    expect(await app.store.get({ scope, reasonletId })).toMatchObject({ ok: true });
    expect(client.connection.stream.writable).toBe(false);
  });

  it('lets timers run between queries', async () => {
    const signal = AbortSignal.timeout(1);
    for (let queries = 0; queries < 5000 && !signal.aborted; queries++) {
      await dataSource.query('SELECT 1');
    }
    expect(signal.aborted).toBe(true);
  });

  it('refuses a second pool, which would share its one session', async () => {
    const second = new DataSource(dataSource.options).initialize();
    await expect(second).rejects.toMatchObject({ code: '53300' });
    expect(await dataSource.query('SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });
});
