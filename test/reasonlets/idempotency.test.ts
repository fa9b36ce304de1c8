import { randomUUID } from 'node:crypto';
import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { capture, graphOf, vectorOf } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { A_RUN, FAILED, inNewScope } from './scope.js';

const app = useApp();
const KEYED = { idempotencyKey: 'ticket-1' };

it('gives the first receipt again, and counts nothing', async () => {
  const { remember, run, get } = inNewScope(app.store);
  const receipt = await remember(KEYED);
  const recorded = await run(receipt, { idempotencyKey: 'ticket-2' });

  expect(await remember(KEYED)).toEqual({ ...receipt, kind: 'new_reasonlet' });
  expect(await run(receipt, { idempotencyKey: 'ticket-2' })).toEqual(recorded);
  expect((await get(receipt)).metrics.runs).toBe(2);
});

it('takes a retry for the same request although the models answered otherwise', async () => {
  const { remember } = inNewScope(app.store);
  const receipt = await remember({ ...KEYED, evaluation: { success: true } });
  const other = { embedding: vectorOf('x'), intent: 'x', evaluation: { success: false } };

  expect(await remember({ ...KEYED, ...other })).toEqual(receipt);
});

it.each([
  ['graph', { graph: graphOf('other') }],
  ['question', { question: 'other' }],
  ['outcome', FAILED],
  ['subject', { provenance: { source: 'test', subjectId: 'ada' } }],
  ['parent', { parentId: randomUUID() }],
])('refuses the key with another %s', async (_, change) => {
  const { scope, remember, list } = inNewScope(app.store);
  await remember(KEYED);

  expect(await app.store.remember(capture(scope, { ...KEYED, ...change }))).toEqual(
    failure('InvalidState', 'idempotencyKey'),
  );
  expect(await list()).toMatchObject([{ metrics: { runs: 1 } }]);
});

it('refuses the key on another method, and keeps scopes apart', async () => {
  const { scope, remember } = inNewScope(app.store);
  const { reasonletId } = await remember(KEYED);

  expect(await app.store.recordExecution({ scope, reasonletId, ...A_RUN, ...KEYED })).toEqual(
    failure('InvalidState', 'idempotencyKey'),
  );
  expect((await inNewScope(app.store).remember(KEYED)).reasonletId).not.toBe(reasonletId);
});

it('holds within and across calls of rememberMany', async () => {
  const { scope, list } = inNewScope(app.store);
  const twice = [capture(scope, KEYED), capture(scope, KEYED)];
  const results = [
    ...(await app.store.rememberMany(twice)),
    ...(await app.store.rememberMany(twice)),
  ];

  expect(results.map(unwrap)).toEqual(Array(4).fill(unwrap(results[0])));
  expect(await list()).toMatchObject([{ metrics: { runs: 1 } }]);
});
