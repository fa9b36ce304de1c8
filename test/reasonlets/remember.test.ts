import { randomUUID } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { capture, graphOf } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { FAILED, inNewScope } from './scope.js';

const app = useApp();

describe('a new graph', () => {
  it('becomes version 1.0 of its own lineage, with one run', async () => {
    const { remember, get } = inNewScope(app.store);
    const graph = graphOf('find_order', 'refund');
    const receipt = await remember({ graph, name: 'Refund', intent: 'billing' });
    const id = receipt.reasonletId;

    expect(receipt).toEqual({
      kind: 'new_reasonlet',
      reasonletId: id,
      executionId: expect.any(String),
      version: '1.0',
      status: 'active',
    });
    expect(await get(receipt)).toEqual({
      reasonlet: {
        ...{ id, name: 'Refund', intent: 'billing', version: '1.0', graph },
        ...{ parentId: null, lineageId: id, status: 'active', createdAt: expect.any(Date) },
      },
      metrics: {
        ...{ runs: 1, successes: 1, judgedRuns: 0, judgedSuccesses: 0 },
        ...{ lastExecutedAt: expect.any(Date), lastSuccessAt: expect.any(Date) },
      },
    });
  });

  it('is named after its steps, and search shows neither question nor provenance', async () => {
    const { remember, search } = inNewScope(app.store);
    const provenance = { source: 'secret', runId: 'secret', subjectId: 'secret', tags: ['secret'] };
    await remember({ question: 'my secret', provenance });
    const hits = await search('my secret');

    expect(hits).toMatchObject([{ reasonlet: { name: 'find_order → refund' } }]);
    expect(JSON.stringify(hits)).not.toContain('secret');
  });

  it('leaves nothing behind when its last write fails', async () => {
    const { scope, list } = inNewScope(app.store);
    await app.dataSource.query(`ALTER TABLE mnemosyne.cues ADD CHECK (scope <> '${scope}')`);

    await expect(app.store.remember(capture(scope))).rejects.toThrow('23514');
    expect(await list()).toEqual([]);
  });
});

describe('a graph that the scope holds', () => {
  it('only gains a run, in whatever order its nodes, edges and keys come', async () => {
    const { remember, list } = inNewScope(app.store);
    const graph = { ...graphOf('a', 'b', 'c'), properties: { x: 1, y: { p: 1, q: 2 } } };
    const first = await remember({ graph });
    const second = await remember({
      ...FAILED,
      name: 'Ignored',
      graph: {
        properties: { y: { q: 2, p: 1 }, x: 1 },
        edges: graph.edges.map(({ from, to }) => ({ to, from })).reverse(),
        nodes: graph.nodes.map(({ id, type, tool }) => ({ tool, type, id })).reverse(),
      },
    });

    expect(second).toMatchObject({ kind: 'execution_only', reasonletId: first.reasonletId });
    expect(second.executionId).not.toBe(first.executionId);
    expect(await list()).toMatchObject([
      { reasonlet: { name: 'a → b → c' }, metrics: { runs: 2, successes: 1 } },
    ]);
  });

  it.each([
    ['an edge turned round', { edges: [{ from: 'n1', to: 'n0' }] }],
    ['a condition', { edges: [{ from: 'n0', to: 'n1', condition: 'paid' }] }],
    ['the order of an array in its properties', { properties: { order: [2, 1] } }],
  ])('differs from one with %s', async (_, change) => {
    const { remember } = inNewScope(app.store);
    const graph = { ...graphOf('a', 'b'), properties: { order: [1, 2] } };
    await remember({ graph });

    expect((await remember({ graph: { ...graph, ...change } })).kind).toBe('new_reasonlet');
  });
});

describe('versions', () => {
  it('are numbered across the lineage, whichever one is the parent', async () => {
    const { scope, remember } = inNewScope(app.store);
    const root = await remember({ intent: 'billing' });
    const child = await remember({ graph: graphOf('b'), parentId: root.reasonletId });
    await remember({ graph: graphOf('c'), parentId: child.reasonletId });
    const sibling = await remember({ graph: graphOf('d'), parentId: root.reasonletId });
    const { items } = unwrap(await app.store.lineage({ scope, reasonletId: child.reasonletId }));
    const shared = { lineageId: root.reasonletId, intent: 'billing' };

    expect(sibling).toMatchObject({ kind: 'new_version', version: '1.3' });
    expect(items.map(({ reasonlet }) => reasonlet)).toMatchObject([
      { ...shared, version: '1.0', parentId: null },
      { ...shared, version: '1.1', parentId: root.reasonletId },
      { ...shared, version: '1.2', parentId: child.reasonletId },
      { ...shared, version: '1.3', parentId: root.reasonletId },
    ]);
  });

  it('are not made of a graph that the scope holds', async () => {
    const { remember } = inNewScope(app.store);
    const { reasonletId } = await remember();

    expect(await remember({ parentId: reasonletId })).toMatchObject({
      kind: 'execution_only',
      version: '1.0',
    });
  });

  it('need a parent that exists', async () => {
    const { scope, list } = inNewScope(app.store);
    const result = await app.store.remember(capture(scope, { parentId: randomUUID() }));

    expect(result).toEqual(failure('NotFound', 'parentId'));
    expect(await list()).toEqual([]);
  });
});

describe('rememberMany', () => {
  it('gives a result for each capture, in order, across scopes and batches', async () => {
    const scopes = [inNewScope(app.store), inNewScope(app.store)];
    const inputs = Array.from({ length: 250 }, (_, i) =>
      capture(scopes[i % 2].scope, { graph: graphOf(`tool${i % 20}`) }),
    );
    const receipts = (await app.store.rememberMany(inputs)).map(unwrap);

    expect(receipts.map(({ kind }) => kind)).toEqual(
      inputs.map((_, i) => (i < 20 ? 'new_reasonlet' : 'execution_only')),
    );
    expect(receipts.map(({ reasonletId }) => reasonletId)).toEqual(
      inputs.map((_, i) => receipts[i % 20].reasonletId),
    );
    expect((await scopes[1].get(receipts[1])).metrics.runs).toBe(13);
  });

  it('stores the good captures once each, beside bad ones', async () => {
    const { scope, list } = inNewScope(app.store);
    const good = capture(scope);
    const bad = [null, { ...good, embedding: [1] }, { ...good, parentId: randomUUID() }];
    const results = await app.store.rememberMany([good, ...bad, good] as (typeof good)[]);

    expect(results).toMatchObject([
      { ok: true },
      failure('Validation'),
      failure('Validation', 'embedding'),
      failure('NotFound', 'parentId'),
      { ok: true },
    ]);
    expect(await list()).toMatchObject([{ metrics: { runs: 2 } }]);
  });
});
