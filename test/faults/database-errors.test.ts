import { inspect } from 'node:util';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { connect, describeOnServer, itUnlessCitus } from '../support/database.js';
import { capture, graphOf, newScope } from '../support/fixtures.js';
import { holdOpen, untilBlocked } from '../support/locks.js';

const app = useApp();

const failed = (code, sqlState) => ({
  ok: false,
  error: {
    code,
    message: expect.any(String),
    detail: { sqlState, serverMessage: expect.any(String) },
  },
});

/** A capture full of secrets, whose run makes the server raise this SQLSTATE. */
const raising = (sqlState) =>
  capture('secret scope', {
    question: 'secret question',
    graph: graphOf('secret tool'),
    provenance: { source: 'fault', runId: sqlState, subjectId: 'secret subject' },
  });

// As the server does, it puts the row in the detail, and a value in the message of a data error.
beforeAll(async () => {
  await app.dataSource.query(`
    CREATE FUNCTION public.fail() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      RAISE USING ERRCODE = NEW.run_id, DETAIL = NEW::text,
        MESSAGE = CASE WHEN NEW.run_id ~ '^(22|P0|XX)' THEN NEW.subject_id ELSE 'injected' END;
    END $$`);
  await app.dataSource.query(`
    CREATE TRIGGER fail BEFORE INSERT ON mnemosyne.executions
    FOR EACH ROW WHEN (NEW.source = 'fault') EXECUTE FUNCTION public.fail()`);
});

describe('a SQLSTATE', () => {
  it.each([
    ...['40001', '40P01', '55P03', '23503'].map((sqlState) => [sqlState, 'Conflict']),
    ...['08006', '53100', '53300', '57P01', '57P03', '57014', '25006'].map((s) => [
      s,
      'Unavailable',
    ]),
  ])('of %s is %s, with no row values', async (sqlState, code) => {
    const result = await app.store.remember(raising(sqlState));

    expect(result).toEqual(failed(code, sqlState));
    expect(JSON.stringify(result)).not.toContain('secret');
  });

  it.each(['23505', '22P02', '42501', 'P0001', 'XX000'])(
    'of %s throws, with none',
    async (sqlState) => {
      const thrown = await app.store.remember(raising(sqlState)).catch((error) => error);

      expect(thrown.message).toContain(sqlState);
      expect(inspect(thrown, { depth: null, showHidden: true })).not.toContain('secret');
    },
  );
});

describeOnServer('on a server', () => {
  const rememberAfter = (setting, input) =>
    app.dataSource.transaction(async (manager) => {
      await manager.query(`SET LOCAL ${setting}`);
      const result = await app.store.remember(input, { manager });
      await manager.query('SELECT');
      return result;
    });

  itUnlessCitus.each([
    ['lock_timeout = 20', 'Conflict', '55P03'],
    ['statement_timeout = 500', 'Unavailable', '57014'],
    ['transaction_read_only = on', 'Unavailable', '25006'],
  ])("the host's %s gives %s, and its transaction goes on", async (setting, code, sqlState) => {
    const input = capture(newScope());
    const rival = await holdOpen(app.dataSource, (manager) =>
      app.store.remember(input, { manager }),
    );

    expect(await rememberAfter(setting, input).finally(rival.rollback)).toEqual(
      failed(code, sqlState),
    );
  });

  itUnlessCitus('a serialization failure is a Conflict', async () => {
    const input = capture(newScope());
    const result = await app.dataSource.transaction('REPEATABLE READ', async (manager) => {
      await manager.query('SELECT');
      unwrap(await app.store.remember(input));
      return app.store.remember(input, { manager });
    });

    expect(result).toEqual(failed('Conflict', '40001'));
  });

  itUnlessCitus("a deadlock between the host's transactions is a Conflict", async () => {
    const [a, b] = [capture(newScope()), capture(newScope())];
    const holding = (input) =>
      holdOpen(app.dataSource, async (manager) => {
        unwrap(await app.store.remember(input, { manager }));
        return { manager };
      });
    const [first, second] = [await holding(a), await holding(b)];
    const waiting = app.store.remember(b, first.value).finally(first.rollback);
    await untilBlocked(app.dataSource);
    const closing = app.store.remember(a, second.value).finally(second.rollback);

    expect((await Promise.all([waiting, closing])).filter(({ ok }) => !ok)).toEqual([
      failed('Conflict', '40P01'),
    ]);
  });

  it("TypeORM's query, error and slow-query logs get no user data", async () => {
    const lines: string[] = [];
    const write = (...parts) => lines.push(inspect(parts.slice(0, -1)));
    const methods = ['logQuery', 'logQueryError', 'logQuerySlow', 'logSchemaBuild', 'log'];
    const logger = Object.fromEntries(methods.map((method) => [method, write]));
    const logging = await connect(app.url, {
      logging: 'all',
      maxQueryExecutionTime: 0.001,
      logger,
    });
    const { store } = await boot(logging);

    unwrap(await store.remember(capture('secret scope', { question: 'secret question' })));
    await expect(store.remember(raising('22P02'))).rejects.toThrow();
    await logging.transaction(async (manager) => {
      await store.remember(raising('40001'), { manager });
      await manager.query('SELECT $1::text', ['from the host']);
    });
    await logging.destroy();

    expect(lines.join()).toContain('from the host');
    expect(lines.join()).not.toContain('secret');
  });
});
