import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { unwrap } from 'nestjs-mnemosyne';
import { inNewScope } from '../reasonlets/scope.js';
import { useApp } from '../support/app.js';
import { graphOf, vectorOf } from '../support/fixtures.js';

const app = useApp();

it.each([
  "'); DROP SCHEMA mnemosyne CASCADE; --",
  '$$ $1 %s %I \\u0000 \\',
  '<script>alert("x")</script>',
  '{"a",NULL}',
  'NULL',
])('keeps %s as text everywhere', async (text) => {
  const { scope, remember, judge, runs, search } = inNewScope(app.store);
  const provenance = { source: text, runId: text, subjectId: text, tags: [text] };
  const named = { name: text, intent: text, graph: graphOf(text) };
  const receipt = await remember({ ...named, question: text, provenance, idempotencyKey: text });
  await judge(receipt, { comment: text });
  const query = { scope, embedding: vectorOf(text), limit: 1, minSimilarity: 0 };

  expect(await search(text, { intent: text })).toMatchObject([{ reasonlet: named }]);
  expect(await runs(receipt)).toMatchObject([{ provenance, feedback: { comment: text } }]);
  expect(unwrap(await app.store.findCandidates({ ...query, availableTools: [text] }))).toHaveLength(
    1,
  );
});

it('puts U+FFFD for NUL and half an emoji in plain text', async () => {
  const { remember, judge, runs, get } = inNewScope(app.store);
  const [given, stored] = ['a\0b\ud83d😀', 'a\uFFFDb\uFFFD😀'];
  const named = await remember({ question: given, name: given });
  const unnamed = await remember({
    graph: { nodes: [{ id: 'a', type: 'a', name: given }], edges: [] },
  });
  await judge(named, { comment: given });

  expect((await get(named)).reasonlet.name).toBe(stored);
  expect((await get(unnamed)).reasonlet.name).toBe(stored);
  expect((await runs(named))[0].feedback).toEqual({ comment: stored });
});

it('gives any JSON in a graph back exactly as it came', async () => {
  const awkward = JSON.parse(
    '{"z":"\\u0000","\\ud83d":"\\udc00","__proto__":{"polluted":true},"a":[1e308,5e-324,null]}',
  );
  const property = fc.asyncProperty(
    fc.jsonValue({ stringUnit: 'binary', maxDepth: 4 }),
    async (value) => {
      const { remember, get, list, search } = inNewScope(app.store);
      const graph = { properties: { value }, ...graphOf('a') };
      const found = [
        await get(await remember({ graph })),
        ...(await list()),
        ...(await search('a')),
      ];

      expect(found.map(({ reasonlet }) => JSON.stringify(reasonlet.graph))).toEqual(
        Array(3).fill(JSON.stringify(graph)),
      );
    },
  );

  await fc.assert(property, { seed: 1, numRuns: 30, examples: [[awkward]] });
  expect({}).not.toHaveProperty('polluted');
});

it('tells graphs apart that differ only under a __proto__ key', async () => {
  const { remember } = inNewScope(app.store);
  const graphWith = (n) => ({ ...graphOf('a'), properties: JSON.parse(`{"__proto__":${n}}`) });
  await remember({ graph: graphWith(1) });

  expect((await remember({ graph: graphWith(2) })).kind).toBe('new_reasonlet');
});
