import { beforeAll, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import { capture, graphOf, newScope, vectorOf } from '../support/fixtures.js';
import { namesFound, randomVectors, storeAll } from './nearest.js';

const embedder = { model: 'seeds', embed: async (texts) => texts.map((text) => vectorOf(text)) };
const question = 'Can I get my money back?';

describeOnServer('recall', () => {
  const app = useApp({ embedder });

  /** The first match, and the rows and pages that it took. */
  const measure = (scope) =>
    app.dataSource.transaction(async (manager) => {
      const work = async () => {
        const [{ total }] = await manager.query(`
          SELECT sum(pg_stat_get_xact_blocks_fetched(oid) + pg_stat_get_xact_tuples_returned(oid)) AS total
          FROM pg_class WHERE relnamespace = 'mnemosyne'::regnamespace`);
        return Number(total);
      };
      const before = await work();
      const [first] = unwrap(await app.memory.recall({ scope, question }, { manager }));
      return { name: first.reasonlet.name, work: (await work()) - before };
    });

  async function beside(count, overridesOf) {
    const scope = newScope();
    const proven = Array(10).fill(capture(scope, { graph: graphOf('proven') }));
    const [{ reasonletId }] = (await app.store.rememberMany(proven)).map(unwrap);
    const others = Array.from({ length: count }, (_, n) =>
      capture(scope, { graph: graphOf(`other ${n}`), ...overridesOf(reasonletId) }),
    );
    (await app.store.rememberMany(others)).forEach(unwrap);
    unwrap(await app.migrator.rebuildIndex());
    return measure(scope);
  }

  it('costs less than twice as much beside 12,000 versions as beside 200, and finds the proven one', async () => {
    const asVersion = (parentId) => ({ parentId });
    const [few, many] = [await beside(200, asVersion), await beside(12_000, asVersion)];
    expect([few.name, many.name]).toEqual(['proven', 'proven']);
    expect(many.work).toBeLessThan(2 * few.work);
  }, 300_000);

  it('does not read the graphs that never worked', async () => {
    const failed = () => ({ outcome: { success: false } });
    const [none, many] = [await beside(0, failed), await beside(1500, failed)];
    expect(many.name).toBe('proven');
    expect(many.work).toBeLessThan(none.work + 60);
  });
});

describeOnServer('a question that is word for word a cue', () => {
  // With so few links, a walk of the HNSW index often misses.
  const app = useApp({ embedder, hnswM: 2, hnswEfConstruction: 4 });
  const scope = newScope();
  const cues = 12_000;

  beforeAll(async () => {
    await storeAll(app.store, scope, randomVectors('cue', cues));
    unwrap(await app.migrator.rebuildIndex());
  }, 300_000);

  it('is found by recall and search in a scope that the index serves', async () => {
    await app.dataSource.transaction(async (manager) => {
      for (let n = 0; n < cues; n += 120) {
        const matches = unwrap(
          await app.memory.recall({ scope, question: `cue ${n}` }, { manager }),
        );
        expect(matches[0]?.reasonlet.name).toBe(String(n));
        const query = { scope, embedding: vectorOf(`cue ${n}`), limit: 1 };
        expect(await namesFound(app.store, query, { manager })).toEqual([String(n)]);
      }
      const [{ walks }] = await manager.query(
        `SELECT pg_stat_get_xact_numscans('mnemosyne.cue_sketches_hnsw'::regclass)::integer AS walks`,
      );
      expect(walks).toBeGreaterThanOrEqual(200);
    });
  });
});
