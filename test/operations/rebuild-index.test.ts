import { beforeEach, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import {
  expectServed,
  lesson,
  OLD,
  openTransaction,
  teach,
  terminate,
  useFreshApp,
  useScript,
  waitingBackend,
} from './support.js';

const WANTED = { hnswM: 8, hnswEfConstruction: 32 };

describe('rebuildIndex', () => {
  const app = useFreshApp();
  let questions;
  let original;

  const hnswIndexes = () =>
    app.dataSource.query(`
      SELECT pg_get_indexdef(indexrelid) AS definition, indisvalid AS valid FROM pg_index
      WHERE indrelid = 'mnemosyne.cue_sketches'::regclass
        AND pg_get_indexdef(indexrelid) LIKE '%USING hnsw%'`);

  /** There is one index, as the migration defined it but for its options, and they are recorded. */
  async function expectBuiltWith({ hnswM, hnswEfConstruction }) {
    const options = `m='${hnswM}', ef_construction='${hnswEfConstruction}'`;
    const definition = original.definition.replace(`m='16', ef_construction='64'`, options);
    expect(await hnswIndexes()).toEqual([{ definition, valid: true }]);
    expect(unwrap(await app.migrator.status())).toMatchObject({ hnswM, hnswEfConstruction });
    await expectServed(app, OLD, questions);
  }

  beforeEach(async () => {
    questions = await teach(app, 5);
    await app.dataSource.query(`UPDATE mnemosyne.cue_sketches SET tier = 'indexed'`);
    [original] = await hnswIndexes();
  });

  it('replaces the index and records its options', async () => {
    const phases = new Set();
    const onProgress = ({ phase }) => phases.add(phase);

    expect(unwrap(await app.migrator.rebuildIndex({ ...WANTED, onProgress }))).toEqual(WANTED);

    expect([...phases]).toEqual(['building', 'swapping', 'cleaning']);
    await expectBuiltWith(WANTED);
  });

  it("takes the instance's options, which migrate then accepts", async () => {
    const { migrator } = await boot(app.dataSource, { ...OLD.options, ...WANTED });
    expect(await migrator.migrate()).toMatchObject({ error: { code: 'Validation' } });

    unwrap(await migrator.rebuildIndex());

    expect((await migrator.migrate()).ok).toBe(true);
    await expectBuiltWith(WANTED);
  });

  it('brings back an index that was dropped', async () => {
    await app.dataSource.query('DROP INDEX mnemosyne.cue_sketches_hnsw');
    unwrap(await app.migrator.rebuildIndex(WANTED));
    await expectBuiltWith(WANTED);
  });

  it.each([
    [{ hnswM: 1 }, /^hnswM/],
    [{ hnswM: 40 }, /^hnswEfConstruction: must be at least twice hnswM/],
    [{ m: 8 }, /"m"/],
  ])('refuses %j', async (input: object, message) => {
    expect(await app.migrator.rebuildIndex(input)).toMatchObject({
      error: { code: 'Validation', message: expect.stringMatching(message) },
    });
    expect(await hnswIndexes()).toEqual([original]);
  });

  describeOnServer('beside other sessions', () => {
    const script = useScript('test/operations/dying-process.ts');

    /** A concurrent build waits for every transaction that has written to the table. */
    async function holdUpBuilds() {
      const writer = await openTransaction(app);
      unwrap(await app.store.remember(lesson('held'), { manager: writer.manager }));
      questions.push('held');
      return writer;
    }

    /** Runs a rebuild that finds another's build, which `writer` holds up until then. */
    function rebuildAfter(writer, options) {
      let released;
      const onProgress = ({ phase }) => phase === 'waiting' && (released ??= writer.commit());
      return app.migrator.rebuildIndex({ ...options, onProgress });
    }

    it('lets reads and writes through while it builds', async () => {
      const writer = await holdUpBuilds();
      const run = app.migrator.rebuildIndex(WANTED);
      await waitingBackend(app, 'CREATE INDEX');

      unwrap(await app.store.remember(lesson('meanwhile')));
      await expectServed(app, OLD, ['meanwhile']);

      await writer.commit();
      unwrap(await run);
      await expectBuiltWith(WANTED);
    });

    it.each(['building', 'swapping', 'cleaning'])('finishes after a kill at %s', async (phase) => {
      const { ended } = script.start([app.url, 'rebuildIndex', phase, 1]);
      expect(await ended).toMatchObject({ signal: 'SIGKILL', stderr: '' });
      expect(unwrap(await app.migrator.status()).hnswM).toBe(phase === 'cleaning' ? 8 : 16);
      await expectServed(app, OLD, questions);

      unwrap(await app.migrator.rebuildIndex(WANTED));
      await expectBuiltWith(WANTED);
    });

    it.each([WANTED, { hnswM: 12, hnswEfConstruction: 48 }])(
      'clears the invalid index of a killed backend, for %j',
      async (options) => {
        const writer = await holdUpBuilds();
        const run = app.migrator.rebuildIndex(WANTED);
        await terminate(await waitingBackend(app, 'CREATE INDEX'));
        await writer.commit();
        expect(await run).toMatchObject({ error: { code: 'Unavailable' } });
        expect(await hnswIndexes()).toContainEqual(expect.objectContaining({ valid: false }));

        unwrap(await app.migrator.rebuildIndex(options));
        await expectBuiltWith(options);
      },
    );

    it('waits for the build that a killed process left running', async () => {
      const writer = await holdUpBuilds();
      const { child, ended } = script.start([app.url, 'rebuildIndex']);
      await waitingBackend(app, 'CREATE INDEX');
      child.kill('SIGKILL');
      await ended;

      unwrap(await rebuildAfter(writer, WANTED));
      await expectBuiltWith(WANTED);
    });

    it('records the options of the index that stands after two rebuilds at once', async () => {
      const writer = await holdUpBuilds();
      const first = app.migrator.rebuildIndex(WANTED);
      await waitingBackend(app, 'CREATE INDEX');
      const second = rebuildAfter(writer, { hnswM: 12, hnswEfConstruction: 48 });

      const built = (await Promise.all([first, second])).map(unwrap);

      const { hnswM, hnswEfConstruction } = unwrap(await app.migrator.status());
      expect(built).toContainEqual({ hnswM, hnswEfConstruction });
      await expectBuiltWith({ hnswM, hnswEfConstruction });
    });
  });
});
