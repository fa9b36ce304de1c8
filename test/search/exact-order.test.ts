import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { capture, cosine, DIMENSIONS, graphOf, newScope, vectorOf } from '../support/fixtures.js';
import { namesFound, namesNearest, randomVectors, storeAll } from './nearest.js';

describe('search', () => {
  const app = useApp();
  const embedding = vectorOf('query');

  it('orders a small scope exactly, and reports the cosine', async () => {
    const scope = newScope();
    const vectors = randomVectors('small', 250);
    await storeAll(app.store, scope, vectors);

    const hits = unwrap(await app.store.search({ scope, embedding, limit: 200 }));

    expect(hits.map(({ reasonlet }) => reasonlet.name)).toEqual(
      namesNearest(vectors, embedding, 200),
    );
    for (const { reasonlet, similarity } of hits) {
      expect(similarity).toBeCloseTo(cosine(vectors[Number(reasonlet.name)], embedding), 6);
    }
  });

  it('gives the Reasonlet and its metrics, and nothing of the question or its asker', async () => {
    const scope = newScope();
    const provenance = { source: 'desk', subjectId: 'subject-7' };
    const { reasonletId } = unwrap(await app.store.remember(capture(scope, { provenance })));

    const [{ similarity, ...hit }] = unwrap(await app.store.search({ scope, embedding, limit: 1 }));

    expect(hit).toEqual(unwrap(await app.store.get({ scope, reasonletId })));
    expect(JSON.stringify(hit)).not.toMatch(/money|subject-7|desk/);
  });

  it('gives nothing in an empty scope', async () => {
    expect(await namesFound(app.store, { scope: newScope(), embedding, limit: 5 })).toEqual([]);
  });

  // Past 256 cues, sketches choose what is scored.
  describe.each([40, 600])('among %i cues', (size) => {
    it('gives each Reasonlet once, by its nearest cue', async () => {
      const scope = newScope();
      const vectors = randomVectors('cues', size);
      const nameOf = (index) => String(index % 20);
      await storeAll(app.store, scope, vectors, { nameOf });

      expect(await namesFound(app.store, { scope, embedding, limit: 200 })).toEqual(
        namesNearest(vectors, embedding, 20, nameOf),
      );
    });

    it('breaks ties by id', async () => {
      const scope = newScope();
      const receipts = await storeAll(app.store, scope, Array(size).fill(embedding));

      const hits = unwrap(await app.store.search({ scope, embedding, limit: 5 }));

      const ids = receipts.map(({ reasonletId }) => reasonletId).sort();
      expect(hits.map(({ reasonlet }) => reasonlet.id)).toEqual(ids.slice(0, 5));
      expect(hits[0].similarity).toBeLessThanOrEqual(1);
    });

    it('fills its limit with the cues of a rare intent', async () => {
      const scope = newScope();
      const vectors = randomVectors('intents', size);
      const intentOf = (index) => (index < 10 ? 'rare' : 'common');
      await storeAll(app.store, scope, vectors, {
        extra: (index) => ({ intent: intentOf(index) }),
      });

      expect(await namesFound(app.store, { scope, embedding, intent: 'rare', limit: 10 })).toEqual(
        namesNearest(vectors.slice(0, 10), embedding, 10),
      );
    });

    it('finds a graph that has never worked', async () => {
      const scope = newScope();
      await storeAll(app.store, scope, randomVectors('others', size));
      const failed = { embedding, graph: graphOf('failed'), outcome: { success: false } };
      unwrap(await app.store.remember(capture(scope, failed)));

      expect(await namesFound(app.store, { scope, embedding, limit: 1 })).toEqual(['failed']);
    });

    it('sees a Reasonlet only while it is active, and only in its own scope', async () => {
      const scope = newScope();
      await storeAll(app.store, scope, randomVectors('others', size));
      const exact = { embedding, graph: graphOf('exact') };
      unwrap(await app.store.remember(capture(newScope(), exact)));
      const { reasonletId } = unwrap(
        await app.store.remember(capture(scope, exact), { requireReview: true }),
      );
      const first = async () => (await namesFound(app.store, { scope, embedding, limit: 1 }))[0];
      const [runnerUp] = namesNearest(randomVectors('others', size), embedding, 1);

      expect(await first()).toBe(runnerUp);
      unwrap(await app.store.approve({ scope, reasonletId }));
      expect(await first()).toBe('exact');
      unwrap(await app.store.retire({ scope, reasonletId }));
      expect(await first()).toBe(runnerUp);
    });
  });

  it('fills its limit when the nearest cues all belong to a few Reasonlets', async () => {
    const scope = newScope();
    const crowd = randomVectors('crowd', 180).map((noise) =>
      noise.map((value, i) => value + embedding[i]),
    );
    const vectors = [...crowd, ...randomVectors('loners', 3000)];
    const nameOf = (index) => String(index < crowd.length ? index % 3 : index);
    await storeAll(app.store, scope, vectors, { nameOf });

    expect(await namesFound(app.store, { scope, embedding, limit: 5 })).toEqual(
      namesNearest(vectors, embedding, 5, nameOf),
    );
  });

  it("fills its limit, as recall's read does, when the nearest cues are the scope's sample", async () => {
    const scope = newScope();
    const upcoming = await app.dataSource.query(`
      SELECT hashint8(nextval + n) & 255 = 0 AS sampled
      FROM nextval('mnemosyne.cues_id_seq'), generate_series(1, 1500) n ORDER BY n`);
    const vectors = randomVectors('sampled', upcoming.length).map((noise, index) =>
      upcoming[index].sampled ? noise.map((value, i) => value + embedding[i]) : noise,
    );
    await storeAll(app.store, scope, vectors);

    expect(await namesFound(app.store, { scope, embedding, limit: 20 })).toHaveLength(20);
    const query = { scope, embedding, limit: 40, minSimilarity: -1 };
    const candidates = unwrap(await app.store.findCandidates(query));
    expect(candidates.map(({ similarities }) => similarities.length)).toEqual(Array(40).fill(1));
  });

  it.each([1e-30, 1e15])('ignores the length of a vector scaled by %d', async (scale) => {
    const scope = newScope();
    await storeAll(app.store, scope, [embedding.map((value) => value * scale)]);

    const [hit] = unwrap(await app.store.search({ scope, embedding, limit: 1 }));

    expect(hit.similarity).toBeCloseTo(1, 6);
  });

  const withFirst = (value) => [value, ...embedding.slice(1)];
  it.each([
    ['the wrong length', embedding.slice(1), `must have ${DIMENSIONS} values`],
    ['NaN', withFirst(NaN), 'finite'],
    ['Infinity', withFirst(Infinity), 'finite'],
    ['a string', withFirst('1'), 'finite'],
    ['only zeros', Array(DIMENSIONS).fill(0), 'norm of zero'],
    ['squares that overflow', withFirst(2e19), 'overflow'],
    ['no array', '[1,2]', 'array of numbers'],
  ])('refuses an embedding with %s', async (_, bad, problem) => {
    expect(await app.store.search({ scope: 'a', embedding: bad, limit: 1 })).toMatchObject({
      error: { code: 'Validation', message: expect.stringMatching(`^embedding: .*${problem}`) },
    });
  });

  it.each([0, 201, 1.5, undefined])('refuses a limit of %s', async (limit) => {
    expect(await app.store.search({ scope: 'a', embedding, limit })).toMatchObject({
      error: { code: 'Validation', message: expect.stringMatching(/^limit: /) },
    });
  });
});
