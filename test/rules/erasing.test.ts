import { text } from 'node:stream/consumers';
import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useReplicas } from '../agent/agent-app.js';
import { newScope } from '../support/fixtures.js';
import { askAbout, converse, customer, lookUpRules, teach } from './prefetch-shop.js';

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

it("keeps no facts of a second subject's turn in a task, which their erase would not reach", async () => {
  const [app, scope, owner] = [await replica(), newScope(), customer(0)];
  const input = { task: 'shared' };
  async function facts() {
    const lines = (await text(unwrap(await app.store.exportScope({ scope })))).trim().split('\n');
    return lines.flatMap((line) => JSON.parse(line).content?.facts ?? []);
  }
  const { steps } = await converse(app, scope, owner, { input });
  const ofOwner = await facts();
  expect(ofOwner).toHaveLength(1);

  const history = [{ question: askAbout(owner), steps }];
  await converse(app, scope, customer(1), { input, opening: { history } });
  expect(await facts()).toEqual(ofOwner);
});
