import { describe, expect, it } from '@jest/globals';
import { useApp } from '../support/app.js';
import { newScope, vectorOf } from '../support/fixtures.js';
import { clusteredVectors, randomVectors, recallOf, storeAll } from './nearest.js';

const shifted = (seed, count, dimensions) => {
  const offset = vectorOf('offset', dimensions);
  return clusteredVectors(seed, count, dimensions).map((vector) =>
    vector.map((value, i) => value + 5 * offset[i]),
  );
};

const sparse = (seed, count, dimensions) =>
  randomVectors(seed, count, dimensions).map((vector, index) =>
    vector.map((value, i) => (i % 50 === index % 5 ? value : 0)),
  );

describe.each([
  [2, 'random', randomVectors],
  [32, 'clustered', clusteredVectors],
  [384, 'structureless', randomVectors],
  [384, 'offset', shifted],
  [1536, 'sparse', sparse],
  [4000, 'clustered', clusteredVectors],
])('with %i dimensions of %s vectors', (dimensions, _, vectorsOf) => {
  const app = useApp({ dimensions });

  it('finds the nearest in a scope that is searched by sketch', async () => {
    const scope = newScope();
    const vectors = vectorsOf('stored', 700, dimensions);
    await storeAll(app.store, scope, vectors);

    const recall = await recallOf(app.store, scope, vectors, vectorsOf('asked', 20, dimensions));

    expect(recall).toBeGreaterThanOrEqual(0.98);
  });
});
