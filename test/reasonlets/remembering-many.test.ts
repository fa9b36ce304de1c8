import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { capture, graphOf, seededRandom } from '../support/fixtures.js';
import { tenant } from '../support/lifecycle.js';

const app = useApp();

/** New and repeated graphs, keys and errors, among them a defined graph and versions of it. */
function someCaptures(scope, parentId, seed) {
  const random = seededRandom(seed);
  const upTo = (count) => Math.floor(random() * count);
  return Array.from({ length: 150 }, (_, n) =>
    capture(scope, {
      question: `question ${n}`,
      graph: graphOf(`tool ${upTo(90)}`),
      outcome: { success: upTo(4) > 0 },
      provenance: { source: 'test', runId: `run ${n}`, subjectId: `person ${upTo(5)}` },
      impersonal: upTo(2) === 0,
      intent: upTo(3) === 0 ? `intent ${upTo(2)}` : undefined,
      parentId: upTo(8) === 0 ? parentId : undefined,
      errors: upTo(6) === 0 ? [{ tool: 'refund', text: `error ${upTo(3)}` }] : undefined,
      idempotencyKey: upTo(3) === 0 ? `key ${upTo(seed % 2 ? 1e9 : 100)}` : undefined,
    }),
  );
}

const withoutIdsAndTimes = (text) =>
  text
    .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\d{4}-\d\d-\d\dT[^"]+/g, '')
    .replace(/"requestDigest":"\w+"/, '');

it.each([1, 2, 3, 4])('stores and answers as one call after another would (%i)', async (seed) => {
  const options = { requireReview: seed === 3 };
  async function outcomeOf(store) {
    const acme = tenant(app);
    const { reasonletId } = await acme.define('tool 0');
    const results = await store(someCaptures(acme.scope, reasonletId, seed));
    const embedding = capture(acme.scope).embedding;
    const hits = unwrap(await app.store.search({ scope: acme.scope, embedding, limit: 200 }));
    return {
      results: results.map((result) => withoutIdsAndTimes(JSON.stringify(result))),
      stored: (await acme.lines()).map(withoutIdsAndTimes).sort(),
      found: hits.map(({ reasonlet, similarity }) => [reasonlet.name, similarity]),
    };
  }

  const together = await outcomeOf((captures) => app.store.rememberMany(captures, options));
  const inTurn = await outcomeOf(async (captures) => {
    const results = [];
    for (const one of captures) results.push(await app.store.remember(one, options));
    return results;
  });

  expect(together).toEqual(inTurn);
  expect(together.results.filter((text) => text.includes('new_reasonlet')).length).toBeGreaterThan(
    40,
  );
});
