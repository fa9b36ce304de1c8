import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import { connect, describeOnServer, itUnlessCitus, onCitus } from '../support/database.js';
import { graphOf } from '../support/fixtures.js';
import {
  expectMovedTo,
  expectServed,
  lesson,
  nearest,
  NEW,
  OLD,
  openTransaction,
  SWITCH_LOCK,
  teach,
  useFreshApp,
  waitingBackend,
  watched,
} from './support.js';

const PATIENT = { ...NEW.options, lockTimeoutMs: 60_000 };

describeOnServer('reembed beside other transactions', () => {
  const app = useFreshApp();

  it('holds no connection while the model answers', async () => {
    await teach(app, 3);
    const single = await connect(app.url, { poolSize: 1 });
    try {
      const { migrator } = await boot(single, OLD.options);
      const querying = watched(NEW, () => single.query('SELECT 1'));
      expect(unwrap(await migrator.reembed(querying)).embedded).toBe(3);
    } finally {
      await single.destroy();
    }
  });

  it('waits for a write in progress, and includes its cue', async () => {
    const questions = await teach(app, 2);
    const writer = await openTransaction(app);
    unwrap(await app.store.remember(lesson('uncommitted'), { manager: writer.manager }));

    const run = app.migrator.reembed(PATIENT);
    await waitingBackend(app, SWITCH_LOCK);
    await writer.commit();

    unwrap(await run);
    await expectMovedTo(app, NEW, [...questions, 'uncommitted']);
  });

  it('gives way to a long transaction, and leaves the old model serving', async () => {
    const questions = await teach(app, 2);
    const writer = await openTransaction(app);
    unwrap(await app.store.remember(lesson('slow'), { manager: writer.manager }));

    const result = await app.migrator.reembed({ ...NEW.options, lockTimeoutMs: 10 });

    expect(result).toMatchObject({
      error: { code: 'Conflict', message: expect.stringContaining('still serves') },
    });
    unwrap(await app.store.remember(lesson('quick')));
    await expectServed(app, OLD, questions);
    await writer.commit();
    unwrap(await app.migrator.reembed(NEW.options));
    await expectMovedTo(app, NEW, [...questions, 'slow', 'quick']);
  });

  it('passes over an approval in progress, and then shows its Reasonlet', async () => {
    const { reasonletId } = unwrap(
      await app.store.remember(lesson('approved'), { requireReview: true }),
    );
    const reviewer = await openTransaction(app);
    unwrap(await app.store.approve({ scope: 'acme', reasonletId }, { manager: reviewer.manager }));

    const run = app.migrator.reembed(PATIENT);
    await waitingBackend(app, SWITCH_LOCK);
    await reviewer.commit();

    unwrap(await run);
    await expectMovedTo(app, NEW, ['approved']);
  });

  itUnlessCitus(
    'makes an approval retry if its snapshot is older than the new vector',
    async () => {
      const { reasonletId } = unwrap(
        await app.store.remember(lesson('approved'), { requireReview: true }),
      );
      const ref = { scope: 'acme', reasonletId };
      const reviewer = await openTransaction(app, 'REPEATABLE READ');
      unwrap(await app.migrator.reembed({ ...NEW.options, switchOver: false }));

      const stale = await app.store.approve(ref, { manager: reviewer.manager });
      await reviewer.rollback();

      expect(stale).toMatchObject({ error: { code: 'Conflict' } });
      unwrap(await app.store.approve(ref));
      unwrap(await app.migrator.reembed(NEW.options));
      await expectMovedTo(app, NEW, ['approved']);
    },
  );

  itUnlessCitus(
    'takes no old vector from a transaction whose snapshot is older than the switch',
    async () => {
      const questions = await teach(app, 1);
      const writer = await openTransaction(app, 'REPEATABLE READ');
      unwrap(await app.migrator.reembed(NEW.options));

      const stale = await app.store.remember(lesson('stale'), { manager: writer.manager });
      await writer.commit();

      expect(stale).toMatchObject({ error: { code: 'Conflict' } });
      await expectMovedTo(app, NEW, questions);
    },
  );

  it('keeps every acknowledged write of concurrent writers', async () => {
    const questions = await teach(app, 40);
    async function write(writer) {
      for (let index = 0; ; index++) {
        const question = `writer ${writer}, question ${index}`;
        const result = await app.store.remember(lesson(question));
        if (!result.ok) return result.error.code;
        questions.push(question);
      }
    }

    const writers = Promise.all([1, 2, 3].map(write));
    unwrap(await app.migrator.reembed({ ...PATIENT, batchSize: 32 }));

    expect(await writers).toEqual(['Unavailable', 'Unavailable', 'Unavailable']);
    expect(questions.length).toBeGreaterThan(40);
    await expectMovedTo(app, NEW, questions);
  });

  it(
    "puts a large scope's new vectors in the HNSW index, and a small one's not",
    async () => {
      // An index this sparse is quick to fill, but misses too much to be searched.
      unwrap(await app.migrator.rebuildIndex({ hnswM: 4, hnswEfConstruction: 8 }));
      for (let key = 0; key < 180; key++) {
        const questions = Array.from(
          { length: 64 },
          (_, index) => `procedure ${key}, wording ${index}`,
        );
        const definition = { key: `${key}`, name: `${key}`, graph: graphOf(`${key}`), questions };
        unwrap(await app.memory.define({ scope: 'large', ...definition }));
      }
      await teach(app, 1);
      unwrap(await app.migrator.rebuildIndex({ hnswM: 16, hnswEfConstruction: 64 }));

      unwrap(await app.migrator.reembed({ ...NEW.options, batchSize: 1_000 }));

      const tiers = 'SELECT DISTINCT scope, tier FROM mnemosyne.cue_sketches ORDER BY scope';
      expect(await app.dataSource.query(tiers)).toEqual([
        { scope: 'acme', tier: 'scanned' },
        { scope: 'large', tier: 'indexed' },
      ]);
      const next = await boot(app.dataSource, NEW.options);
      const search = () => nearest(next, NEW, 'procedure 77, wording 5', 'large');
      expect((await search())?.reasonlet.name).toBe('77');
      // The same connection, whose cached plans name the index that is replaced.
      unwrap(await next.migrator.rebuildIndex({ hnswM: 24, hnswEfConstruction: 100 }));
      expect((await search())?.reasonlet.name).toBe('77');
    },
    onCitus ? 600_000 : undefined,
  );
});
