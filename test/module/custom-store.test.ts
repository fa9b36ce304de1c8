import { beforeAll, expect, it } from '@jest/globals';
import { ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { capture, DIMENSIONS, graphOf, newScope, wordEmbedder } from '../support/fixtures.js';
import { failure } from '../support/results.js';

const backing = useApp();

/** Has the required methods and no others. */
class MinimalStore extends ReasonletStore {
  readonly dimensions = DIMENSIONS;
  remember = (input) => backing.store.remember(input);
  search = (input) => backing.store.search(input);
  recordExecution = (input) => backing.store.recordExecution(input);
  recordFeedback = (input) => backing.store.recordFeedback(input);
  get = (input) => backing.store.get(input);
  eraseScope = (input) => backing.store.eraseScope(input);
  eraseSubject = (input) => backing.store.eraseSubject(input);
}

const store = new MinimalStore();
let app;
beforeAll(async () => {
  app = await boot(undefined, { store, embedder: wordEmbedder() });
});

it('is provided in place of PostgreSQL, with no DataSource', () => {
  expect(app.store).toBe(store);
});

it('serves remember and recall', async () => {
  const scope = newScope();
  const { embedding: _, ...input } = capture(scope, { graph: graphOf('refund') });
  const { reasonletId } = unwrap<{ reasonletId: string }>(await app.memory.remember(input));
  const recall = (availableTools) =>
    app.memory.recall({ scope, question: input.question, availableTools });

  expect(unwrap(await recall(['refund']))).toMatchObject([{ reasonlet: { id: reasonletId } }]);
  expect(unwrap(await recall(['ship']))).toEqual([]);
});

it('remembers many, one by one', async () => {
  const results = await store.rememberMany([capture(newScope()), capture('')]);

  expect(results).toEqual([expect.objectContaining({ ok: true }), failure('Validation')]);
});

it.each([
  ...['define', 'list', 'lineage', 'listExecutions', 'approve', 'reject', 'retire'],
  ...['exportScope', 'exportSubject', 'importScope'],
])('answers Unsupported for %s', async (method) => {
  expect(await store[method]({ scope: 'acme' })).toEqual(failure('Unsupported', method));
});

it('answers Unsupported for pruning, migrating and executions', async () => {
  const now = new Date();

  expect(await store.prune({ cuesCreatedBefore: now })).toEqual(failure('Unsupported', 'prune'));
  expect(await store.prune({ leftoversEndedBefore: now })).toEqual(
    failure('Unsupported', 'leftovers'),
  );
  expect(await app.migrator.migrate()).toEqual(failure('Unsupported'));
  expect(await app.executions.list({ scope: 'acme' })).toEqual(failure('Unsupported'));
});

it('is refused when its dimensions differ from the option', async () => {
  await expect(boot(undefined, { store, dimensions: 3 })).rejects.toThrow(/is 3.* are 64/);
});
