import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useReplicas } from '../agent/agent-app.js';
import { customer, lookUpRules, teach } from './prefetch-shop.js';

const replica = useReplicas();

it('keeps rules at the erase of a stranger, and takes them with a subject whose runs were pruned', async () => {
  const app = await replica();
  const scope = await teach(app, undefined, 3);
  unwrap(await app.store.eraseSubject({ scope, subjectId: 'stranger' }));
  expect(await lookUpRules(app, scope)).toHaveLength(3);

  unwrap(await app.store.prune({ scope, executionsEndedBefore: new Date(Date.now() + 1000) }));
  unwrap(await app.store.eraseSubject({ scope, subjectId: customer(0).subjectId }));
  expect(await lookUpRules(app, scope)).toEqual([]);
});
