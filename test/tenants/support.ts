import { expect } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { bootAgent, play, proceduresIn } from '../agent/agent-app.js';

/** Runs an agent twice in the scope: the second run must be shown the first, and both be counted. */
export async function expectAgentToLearn(dataSource, moduleOptions, scope) {
  const app = await bootAgent(dataSource, {}, moduleOptions);
  // The module's own database may be left unmigrated, of which the boot warns.
  const logsAtBoot = [...app.logs];
  await play(app, { scope, subjectId: 'ada' }, ['find_order', 'refund']);
  const { prompt } = await play(app, { scope, subjectId: 'bob' }, ['find_order', 'refund']);

  expect(prompt).toContain('find_order');
  expect(await proceduresIn(app, scope)).toEqual([
    { tools: 'find_order refund', runs: 2, successes: 2 },
  ]);
  expect(app.logs).toEqual(logsAtBoot);
  unwrap(await app.store.eraseScope({ scope }));
  await app.module.close();
}
