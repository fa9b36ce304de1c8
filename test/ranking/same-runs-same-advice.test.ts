import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { capture, graphOf, newScope, vectorOf } from '../support/fixtures.js';

const app = useApp();

// Ids are random, so a tie that they decide would make a backtest differ from run to run.
it('reads the same cues in the same order from scopes that learned the same runs', async () => {
  const scopes = [newScope(), newScope(), newScope()];
  for (const scope of scopes) {
    for (let n = 0; n < 120; n++) {
      const run = { question: `request ${n % 60}`, graph: graphOf(`tool_${n % 7}`) };
      unwrap(await app.store.remember(capture(scope, run)));
    }
  }
  async function readsOf(scope) {
    const reads = [];
    for (let n = 0; n < 40; n++) {
      const query = { scope, embedding: vectorOf(`query ${n}`), limit: 31, minSimilarity: -1 };
      const candidates = unwrap(await app.store.findCandidates(query));
      reads.push(
        candidates.map(({ versions, similarities }) => [versions[0].reasonlet.name, similarities]),
      );
    }
    return reads;
  }
  const first = await readsOf(scopes[0]);
  for (const scope of scopes.slice(1)) expect(await readsOf(scope)).toEqual(first);
});
