import { describe, expect, it } from '@jest/globals';
import { useApp } from '../support/app.js';
import { useScript } from '../support/child-process.js';
import { capture, DIMENSIONS, graphOf, newScope, vectorOf } from '../support/fixtures.js';
import { failure } from '../support/results.js';

const app = useApp();
const MiB = 1024 * 1024;

const remember = (changes) => app.store.remember(capture(newScope(), changes));
const holding = (value) => ({ graph: { ...graphOf('a'), properties: { value } } });
const nested = (levels) => (levels === 0 ? 0 : [nested(levels - 1)]);
const edge = (_, i) => ({ from: 'n0', to: 'n0', condition: String(i) });
const padding = (bytes) => 'x'.repeat(bytes - JSON.stringify(holding('').graph).length);

it.each([
  ['intent', 256, (n) => ({ intent: '😀'.repeat(n) })],
  ['name', 256, (n) => ({ name: 'x'.repeat(n) })],
  ['question', 32_000, (n) => ({ question: '😀'.repeat(n) })],
  ['graph.nodes', 500, (n) => ({ graph: graphOf(...Array(n).fill('a')) })],
  [
    'graph.edges',
    2_000,
    (n) => ({ graph: { ...graphOf('a'), edges: Array.from({ length: n }, edge) } }),
  ],
  ['graph', MiB, (n) => holding(padding(n))],
  ['graph', 32, (n) => holding(nested(n - 2))],
])('takes %s up to its limit of %d, and no further', async (field, limit, changeOf) => {
  expect((await remember(changeOf(limit))).ok).toBe(true);
  expect(await remember(changeOf(limit + 1))).toEqual(
    failure('Validation', new RegExp(`^${field}: .*${limit}`)),
  );
});

it('takes a payload up to 4 MiB, counted in bytes', async () => {
  const start = (position) =>
    app.executions.start({ scope: newScope(), provenance: { source: 'test' }, position });

  expect((await start('é'.repeat(2 * MiB - 1))).ok).toBe(true);
  expect(await start('é'.repeat(2 * MiB))).toEqual(failure('Validation', /^position/));
});

it.each([
  ['graph.nodes', { graph: { nodes: [], edges: [] } }],
  [
    'graph.nodes[1].id',
    { graph: { nodes: [0, 1].map(() => ({ id: 'a', type: 'a' })), edges: [] } },
  ],
  ['graph.edges[0].to', { graph: { ...graphOf('a'), edges: [{ from: 'n0', to: 'gone' }] } }],
  ['graph', { graph: undefined }],
  ['graph', holding(NaN)],
  ['graph', holding(new Date())],
  ['graph', holding(1n)],
  ['question', { question: ' ' }],
  ['outcome.success', { outcome: { success: 'true' } }],
  ['outcome.durationMs', { outcome: { success: true, durationMs: Infinity } }],
])('names %s when it is malformed', async (field, changes) => {
  expect(await remember(changes)).toEqual(failure('Validation', `${field}: `));
});

describe('an embedding', () => {
  const filled = (value) => Array(DIMENSIONS).fill(value);

  it.each([
    ['values', vectorOf('a', DIMENSIONS + 1)],
    ['finite', filled(1).with(3, NaN)],
    ['finite', filled(1).with(3, Infinity)],
    ['finite', filled('1')],
    ['zero', filled(0)],
    ['overflow', filled(1e19)],
    ['array', 'x'.repeat(DIMENSIONS)],
    ['array', undefined],
  ])('is refused with a word of %s', async (problem, embedding) => {
    const refusal = failure('Validation', new RegExp(`^embedding: .*${problem}`));
    const query = { scope: 'acme', embedding: embedding as number[], limit: 1 };

    expect(await remember({ embedding })).toEqual(refusal);
    expect(await app.store.search(query)).toEqual(refusal);
  });

  it('may be any array-like, of any scale', async () => {
    const scope = newScope();
    const tiny = { ...filled(1e-30), length: DIMENSIONS };
    await app.store.remember(capture(scope, { embedding: tiny }));
    const embedding = Float32Array.from(filled(1e15));

    expect(await app.store.search({ scope, embedding, limit: 1 })).toMatchObject({
      value: [{ similarity: expect.closeTo(1, 4) }],
    });
  });
});

describe('under a heap of 96 MB', () => {
  const oversized = useScript(new URL('oversized.process.ts', import.meta.url));

  it('refuses cyclic, deep and enormous input', async () => {
    const { stdout } = await oversized([], ['--max-old-space-size=96']);

    expect(JSON.parse(stdout)).toEqual(Array(8).fill(failure('Validation')));
  });
});
