import { beforeAll, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import { capture, graphOf } from '../support/fixtures.js';
import {
  clusteredVectors,
  namesFound,
  namesNearest,
  randomVectors,
  recallOf,
  storeAll,
} from './nearest.js';

describeOnServer('in a table of 50,000 cues', () => {
  const app = useApp();
  const large = clusteredVectors('large', 14_000);
  const starters = clusteredVectors('starter', 36);
  const queries = clusteredVectors('asked', 25);
  const extra = (index) => ({
    intent: index % 7 === 0 ? 'rare' : 'common',
    provenance: { source: 'test', subjectId: index % 400 < 200 ? 'leaver' : 'stayer' },
  });

  beforeAll(async () => {
    const tenants = Array.from({ length: 1000 }, (_, index) => `tenant-${index}`);
    async function storeStarters() {
      for (const tenant of tenants) await storeAll(app.store, tenant, starters);
    }
    await Promise.all([storeStarters(), storeAll(app.store, 'large', large, { extra })]);
    unwrap(await app.migrator.rebuildIndex());
  }, 600_000);

  /** Searches in a transaction, and tells how often that read the HNSW index. */
  const indexScansOf = (scope) =>
    app.dataSource.transaction(async (manager) => {
      const scans = async () => {
        const count = `pg_stat_get_xact_numscans('mnemosyne.cue_sketches_hnsw'::regclass)::integer`;
        return (await manager.query(`SELECT ${count} AS scans`))[0].scans;
      };
      const before = await scans();
      await namesFound(app.store, { scope, embedding: queries[0], limit: 20 }, { manager });
      return (await scans()) - before;
    });

  it('gives all of a scope of 20', async () => {
    const vectors = randomVectors('twenty', 20);
    await storeAll(app.store, 'twenty', vectors);

    expect(
      await namesFound(app.store, { scope: 'twenty', embedding: queries[0], limit: 20 }),
    ).toEqual(namesNearest(vectors, queries[0], 20));
  });

  it('is exact where 1,000 scopes hold the same vectors', async () => {
    expect(await recallOf(app.store, 'tenant-500', starters, queries)).toBe(1);
  });

  it('serves a large scope from the HNSW index, and no small one', async () => {
    expect(await indexScansOf('large')).toBeGreaterThan(0);
    expect(await indexScansOf('tenant-1')).toBe(0);
    expect(await recallOf(app.store, 'large', large, queries)).toBeGreaterThanOrEqual(0.98);
  });

  it('fills the largest limit, and keeps its recall under an intent filter', async () => {
    const names = await namesFound(app.store, {
      scope: 'large',
      embedding: queries[0],
      limit: 200,
    });
    const rare = large.map((vector, index) => extra(index).intent === 'rare' && vector);

    expect(new Set(names).size).toBe(200);
    expect(
      await recallOf(app.store, 'large', rare, queries, { intent: 'rare' }),
    ).toBeGreaterThanOrEqual(0.98);
  });

  it('gives none of the cues that a walk of the index passes over', async () => {
    const common = large.map((vector, index) => extra(index).intent === 'common' && vector);

    for (const embedding of queries) {
      const query = { scope: 'large', embedding, intent: 'common', limit: 20 };
      expect((await namesFound(app.store, query)).filter((name) => common[name])).toHaveLength(20);
    }
    expect(
      await recallOf(app.store, 'large', common, queries, { intent: 'common' }),
    ).toBeGreaterThanOrEqual(0.98);
  });

  it('finds a cue of a large scope that is not in the index yet', async () => {
    const [embedding] = randomVectors('late', 1).map((noise) =>
      noise.map((value, i) => value / 9 + queries[1][i]),
    );
    const late = { scope: 'large', question: 'late', embedding, name: 'late', ...extra(1) };
    const graph = { nodes: [{ id: 'late', type: 'answer' }], edges: [] };
    const { reasonletId } = unwrap(
      await app.store.remember(
        { ...late, graph, outcome: { success: true } },
        { requireReview: true },
      ),
    );
    unwrap(await app.store.approve({ scope: 'large', reasonletId }));

    expect(await namesFound(app.store, { scope: 'large', embedding, limit: 1 })).toEqual(['late']);
  });

  it('finds a graph of a large scope that has never worked, which no index holds', async () => {
    const query = { scope: 'large', embedding: queries[2], limit: 1 };
    const failed = {
      embedding: queries[2],
      graph: graphOf('failed'),
      outcome: { success: false },
      ...extra(1),
    };
    unwrap(await app.store.remember(capture('large', failed)));

    expect(await namesFound(app.store, query)).toEqual(['failed']);
  });

  it("keeps its recall under the host's hnsw settings, and leaves them as they were", async () => {
    await app.dataSource.transaction(async (manager) => {
      await manager.query('SET LOCAL hnsw.ef_search = 7; SET LOCAL hnsw.max_scan_tuples = 1');
      const joined = { search: (query) => app.store.search(query, { manager }) };

      expect(await recallOf(joined, 'large', large, queries)).toBeGreaterThanOrEqual(0.98);
      expect(
        await manager.query(`
          SELECT current_setting('hnsw.ef_search') AS ef, current_setting('enable_sort') AS sort,
                 current_setting('hnsw.iterative_scan') AS iterative`),
      ).toEqual([{ ef: '7', sort: 'on', iterative: 'off' }]);
    });
  });

  it('keeps its recall after half of the large scope was erased', async () => {
    unwrap(await app.store.eraseSubject({ scope: 'large', subjectId: 'leaver' }));
    const left = large.map(
      (vector, index) => extra(index).provenance.subjectId === 'stayer' && vector,
    );

    expect(await recallOf(app.store, 'large', left, queries)).toBeGreaterThanOrEqual(0.98);
  });
});
