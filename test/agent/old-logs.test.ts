import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { newScope, seededRandom } from '../support/fixtures.js';
import { play, QUESTION, TOOLS, useReplicas } from './agent-app.js';
import { called, chat, user } from './chat-logs.js';

const boot = useReplicas();
const onDay = (day) => new Date(Date.UTC(2020, 0, 1 + day));

async function setUp() {
  const [app, scope] = [await boot(), newScope()];
  const messages = chat(QUESTION, 'refund');
  const learn = (fields) => app.agent.learn({ scope, messages, tools: TOOLS, ...fields });
  async function learnMany(times, fields) {
    for (let done = 0; done < times; done++) await learn(fields);
  }
  const isOffered = async () =>
    unwrap(await app.memory.recall({ scope, question: QUESTION })).length > 0;
  /** Newest first, with `s` for a success and `f` for a failure. */
  async function recentVerdicts() {
    const lines = await unwrap(await app.store.exportScope({ scope })).toArray();
    return /"recentVerdicts":"(.*?)"/.exec(lines.join(''))[1].replaceAll('-', '');
  }
  return { app, scope, learn, learnMany, isOffered, recentVerdicts };
}

it('does not break a procedure that works today with old failures', async () => {
  const { learnMany, isOffered } = await setUp();
  await learnMany(12, { success: true });
  await learnMany(12, { success: false, endedAt: onDay(0) });
  expect(await isOffered()).toBe(true);
});

it('does not restore a broken procedure with old successes', async () => {
  const { learnMany, isOffered } = await setUp();
  await learnMany(1, { success: true });
  await learnMany(12, { success: false });
  await learnMany(12, { success: true, endedAt: onDay(0) });
  expect(await isOffered()).toBe(false);
});

it('has the latest runs as its recent ones, in whatever order they are learned', async () => {
  const { learn, recentVerdicts } = await setUp();
  const random = seededRandom(1);
  const runs = Array.from({ length: 30 }, (_, day) => ({ day, success: random() < 0.5 }));
  const shuffled = runs.map((run) => [random(), run]).sort(([a], [b]) => a - b);
  for (const [, { day, success }] of shuffled) await learn({ success, endedAt: onDay(day) });
  const latest = runs.toReversed().slice(0, 20);
  expect(await recentVerdicts()).toBe(latest.map(({ success }) => (success ? 's' : 'f')).join(''));
});

it('counts old runs behind recent ones that were pruned', async () => {
  const { app, scope, learn, recentVerdicts } = await setUp();
  await learn({ success: true, endedAt: onDay(5) });
  unwrap(await app.store.prune({ scope, executionsEndedBefore: onDay(6) }));
  await learn({ success: false, endedAt: onDay(0) });
  expect(await recentVerdicts()).toBe('sf');
});

it("keeps a subject's latest runs among the recent ones, until they are erased", async () => {
  const { app, scope, learnMany, recentVerdicts } = await setUp();
  await learnMany(1, { subjectId: 'bo', success: true });
  await learnMany(3, { subjectId: 'ann', success: true });
  await learnMany(20, { subjectId: 'ann', success: false, endedAt: onDay(0) });
  expect(await recentVerdicts()).toBe('ssss');
  await learnMany(1, { subjectId: 'ann', success: false });
  expect(await recentVerdicts()).toBe('fsss');
  unwrap(await app.store.eraseSubject({ scope, subjectId: 'ann' }));
  expect(await recentVerdicts()).toBe('s');
});

it("shows today's arguments, and not those of old runs", async () => {
  const { app, scope, learnMany } = await setUp();
  const passing = (input) => [user(QUESTION), ...called('refund', 'done', input)];
  await learnMany(2, { success: true, messages: passing({ orderId: 'A' }) });
  await learnMany(5, { success: true, messages: passing({ reason: 'B' }), endedAt: onDay(0) });
  const { prompt } = await play(app, { scope }, []);
  expect(prompt).toMatch(/called \w+\(orderId\)\./);
});
