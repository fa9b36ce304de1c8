import { describe, expect, it } from '@jest/globals';
import { useApp } from '../support/app.js';
import { storeAll } from './nearest.js';

// Stored sketches are compared with new ones, so a change to the transform would lose recall silently.
describe.each([
  [384, '347e1c1aee1f699055d5565622caeda7'],
  [1536, '18fcacbdff36084a4f5e2885f3f3bc56'],
])('the sketch of a vector of %i dimensions', (dimensions, digest) => {
  const app = useApp({ dimensions });

  it('is the same in every release', async () => {
    const vector = Array.from({ length: dimensions }, (_, i) => ((i * 7919) % 1013) - 500.3);
    await storeAll(app.store, 'scope', [vector]);

    const rows = await app.dataSource.query('SELECT md5(sketch::text) FROM mnemosyne.cue_sketches');

    expect(rows).toEqual([{ md5: digest }]);
  });
});
