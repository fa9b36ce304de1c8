import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { createDatabase, onCitus } from '../support/database.js';
import { capture, graphOf, newScope, vectorOf, wordEmbedder } from '../support/fixtures.js';
import { holdOpen } from '../support/locks.js';
import { failure } from '../support/results.js';

// With one connection, a call that borrowed a second would time out.
const app = useApp({}, { poolSize: 1 });
beforeAll(() => app.dataSource.query('CREATE TABLE orders (scope text, number integer)'));

const addOrder = (manager, scope, number = 1) =>
  manager.query('INSERT INTO orders VALUES ($1, $2)', [scope, number]);
const orphan = (scope) => capture(scope, { parentId: randomUUID() });

async function stored(scope) {
  const orders = await app.dataSource.query('SELECT FROM orders WHERE scope = $1', [scope]);
  const { items } = unwrap(await app.store.list({ scope }));
  return { orders: orders.length, reasonlets: items.length };
}

describe("a call in the caller's transaction", () => {
  it.each([
    ['commit', 1],
    ['rollback', 0],
  ])('follows its %s', async (end, rows) => {
    const scope = newScope();
    const transaction = await holdOpen(app.dataSource, async (manager) => {
      await addOrder(manager, scope);
      const { reasonletId } = unwrap(await app.store.remember(capture(scope), { manager }));
      return app.store.get({ scope, reasonletId }, { manager });
    });
    await transaction[end]();

    expect(transaction.value.ok).toBe(true);
    expect(await stored(scope)).toEqual({ orders: rows, reasonlets: rows });
  });

  it('leaves the transaction usable after a failed result', async () => {
    const scope = newScope();
    await app.dataSource.transaction(async (manager) => {
      await addOrder(manager, scope);
      expect(await app.store.remember(orphan(scope), { manager })).toEqual(failure('NotFound'));
      unwrap(await app.store.remember(capture(scope), { manager }));
    });

    expect(await stored(scope)).toEqual({ orders: 1, reasonlets: 1 });
  });

  it('leaves it usable when the schema is missing', async () => {
    const empty = await createDatabase();
    const { store } = await boot(empty.dataSource);
    const outcome = await empty.dataSource
      .transaction(async (manager) => [
        await store.remember(capture('acme'), { manager }),
        await manager.query('SELECT 1 AS one'),
      ])
      .finally(empty.drop);

    expect(outcome).toEqual([failure('Unavailable', 'schema not migrated'), [{ one: 1 }]]);
  });

  it('leaves no setting changed', async () => {
    const scope = newScope();
    await app.dataSource.transaction(async (manager) => {
      await manager.query('SET LOCAL hnsw.ef_search = 7; SET LOCAL search_path = public');
      await manager.query(`SELECT '[1]'::vector`);
      // Citus itself changes these two until the transaction ends.
      const ofCitus = onCitus
        ? ['citus.multi_shard_modify_mode', 'enable_self_join_elimination']
        : [];
      const settings = () =>
        manager.query(
          'SELECT name, setting FROM pg_settings WHERE name <> ALL ($1) ORDER BY name',
          [ofCitus],
        );
      const before = await settings();

      unwrap(await app.store.remember(capture(scope), { manager }));
      unwrap((await app.store.rememberMany([capture(scope)], { manager }))[0]);
      unwrap(await app.store.search({ scope, embedding: vectorOf('a'), limit: 5 }, { manager }));
      await app.store.remember(orphan(scope), { manager });
      unwrap(await app.migrator.migrate({}, { manager }));

      expect(await settings()).toEqual(before);
    });
  });

  it('throws once that transaction has ended', async () => {
    const scope = newScope();
    const manager = await app.dataSource.transaction(async (manager) => manager);

    await expect(app.store.remember(capture(scope), { manager })).rejects.toThrow('has ended');
    expect(await stored(scope)).toEqual({ orders: 0, reasonlets: 0 });
  });
});

describe('concurrent work on one manager', () => {
  it('keeps the calls that succeed beside those that fail', async () => {
    const scope = newScope();
    const inputs = Array.from({ length: 20 }, (_, i) =>
      i % 2 ? orphan(scope) : capture(scope, { graph: graphOf(`tool${i}`) }),
    );
    const results = await app.dataSource.transaction((manager) =>
      Promise.all(inputs.map((input) => app.store.remember(input, { manager }))),
    );

    expect(results.map(({ ok }) => ok)).toEqual(inputs.map((_, i) => i % 2 === 0));
    expect(await stored(scope)).toEqual({ orders: 0, reasonlets: 10 });
  });

  it("never undoes or fails the host's own statements", async () => {
    const scope = newScope();
    await app.dataSource.transaction(async (manager) => {
      async function hostWrites() {
        for (let number = 0; number < 30; number++) await addOrder(manager, scope, number);
      }
      const failing = Array.from({ length: 5 }, () =>
        app.store.remember(orphan(scope), { manager }),
      );
      await Promise.all([hostWrites(), ...failing]);
    });

    expect(await stored(scope)).toEqual({ orders: 30, reasonlets: 0 });
  });

  it("never replaces the `query` of the host's client", async () => {
    await app.dataSource.transaction(async (manager) => {
      const client = await manager.queryRunner!.connect();
      Object.defineProperty(client, 'query', { value: client.query, writable: false });

      expect((await app.store.list({ scope: newScope() }, { manager })).ok).toBe(true);
    });
  });
});

describe('a manager outside a transaction', () => {
  it("is accepted when it is the DataSource's own", async () => {
    const scope = newScope();
    unwrap(await app.store.remember(capture(scope), { manager: app.dataSource.manager }));

    expect(await stored(scope)).toEqual({ orders: 0, reasonlets: 1 });
  });

  it('keeps its connection when it has one', async () => {
    const scope = newScope();
    const { manager } = app.dataSource.createQueryRunner();
    const failed = await app.store.remember(orphan(scope), { manager });
    unwrap(await app.store.remember(capture(scope), { manager }));
    await addOrder(manager, scope);
    await manager.release();

    expect(failed).toEqual(failure('NotFound'));
    expect(await stored(scope)).toEqual({ orders: 1, reasonlets: 1 });
  });
});

describe('with no manager', () => {
  it('a call holds no connection while it waits for a model or the codec', async () => {
    const scope = newScope();
    const afterOrdering = (work) => (input) =>
      addOrder(app.dataSource, scope).then(() => work(input));
    const { model, embed } = wordEmbedder();
    const { memory } = await boot(app.dataSource, {
      embedder: { model, embed: afterOrdering(embed) },
      evaluator: afterOrdering(() => ({ success: true })),
      payloadCodec: { encode: afterOrdering(String), decode: String },
    });
    const { embedding: _, ...run } = capture(scope);

    expect(unwrap(await memory.remember(run)).evaluation).toEqual({ success: true });
    expect((await stored(scope)).orders).toBeGreaterThanOrEqual(3);
  });

  it('the store asks for the ambient one, and the migrator does not', async () => {
    const ended = await app.dataSource.transaction(async (manager) => manager);
    const { store, migrator } = await boot(app.dataSource, { currentManager: () => ended });

    await expect(store.list({ scope: 'acme' })).rejects.toThrow('has ended');
    expect((await migrator.migrate()).ok).toBe(true);
  });
});
