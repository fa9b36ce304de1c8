import { AsyncLocalStorage } from 'node:async_hooks';
import { describe, expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { newScope, wordEmbedder } from '../support/fixtures.js';
import {
  gate,
  intercept,
  outage,
  play,
  proceduresIn,
  QUESTION,
  stepsOf,
  TOOLS,
  useReplicas,
} from './agent-app.js';
import { ENTRY_POINTS } from './mock-agents.js';
import { chat } from './chat-logs.js';

const boot = useReplicas();
const [[, generateText]] = ENTRY_POINTS;

/** A success function that holds each capture in the queue until it is released. */
function heldVerdict() {
  const [asked, released] = [gate(), gate()];
  const success = () => (asked.open(), released.opened.then(() => true));
  return { success, asked: asked.opened, release: released.open };
}

describe('a recall', () => {
  it.each([
    ['fails', () => Promise.reject(new Error('no kettle')), 60_000, 'the embedder failed'],
    ['hangs', () => new Promise(() => undefined), 1, 'no recall within 1 ms'],
  ])('that %s is skipped and logged', async (_, embed, timeoutMs, logged) => {
    const embedder = { ...wordEmbedder(), embed };
    const app = await boot(
      { recall: { timeoutMs } },
      { embedder, ranking: { unrelatedSimilarity: 0 } },
    );
    expect(await generateText(app.agent.run({ scope: newScope() }), ['Hello.']).answer).toBe(
      'Hello.',
    );
    expect(app.logs).toEqual([expect.stringContaining(logged)]);
    expect(app.logs[0]).not.toContain('kettle');
    expect(app.agent.stats.skippedRecalls).toBe(1);
  });
});

describe('the queue', () => {
  it('lets the agent answer while its capture waits', async () => {
    const { success, asked, release } = heldVerdict();
    const { agent } = await boot({ success });
    expect(await generateText(agent.run({ scope: newScope() }), [['refund'], 'Done.']).answer).toBe(
      'Done.',
    );
    await asked;
    expect(agent.stats).toMatchObject({ pending: 1, stored: 0 });
    release();
    await agent.settled();
    expect(agent.stats).toMatchObject({ pending: 0, stored: 1 });
  });

  it.each(['save_agent_run', 'finish_agent_run'])(
    'judges and counts a run once, though %s fails and then loses its answer',
    async (routine) => {
      const success = jest.fn(() => true);
      const app = await boot({ success, queue: { retryDelayMs: 1 } });
      const scope = newScope();
      const write = jest
        .fn((query) => query())
        .mockImplementationOnce(() => outage('Conflict'))
        .mockImplementationOnce((query) => query().then(() => outage()));
      intercept(app, routine, write);
      expect(await play(app, { scope }, ['refund'])).toMatchObject({ status: 'stored' });
      expect([write.mock.calls.length, success.mock.calls.length]).toEqual([3, 1]);
      expect(await proceduresIn(app, scope)).toEqual([{ tools: 'refund', runs: 1, successes: 1 }]);
      expect(unwrap(await app.executions.list({ scope })).items).toHaveLength(1);
    },
  );

  it.each([
    ['Unavailable', 3],
    ['InvalidState', 1],
  ])('drops a capture that stays %s after %i tries, and says so', async (reason, tries) => {
    const app = await boot({ queue: { retries: 2, retryDelayMs: 1 } });
    const write = jest.fn(() => outage(reason));
    intercept(app, 'save_agent_run', write);
    expect(await play(app, { scope: newScope() }, ['refund'])).toEqual({
      status: 'dropped',
      reason,
    });
    expect(write).toHaveBeenCalledTimes(tries);
    expect(app.agent.stats.dropped).toBe(1);
    expect(app.logs).toEqual([`Dropped a capture (${reason}): injected`]);
  });

  it('drops what does not fit while the database is slow', async () => {
    const [reached, released] = [gate(), gate()];
    const app = await boot({ queue: { size: 1 } });
    intercept(app, 'save_agent_run', (query) => (reached.open(), released.opened.then(query)));
    const first = play(app, { scope: newScope() }, ['refund']);
    await reached.opened;
    expect(await play(app, { scope: newScope() }, ['refund'])).toEqual({
      status: 'dropped',
      reason: 'queue_full',
    });
    released.open();
    expect(await first).toMatchObject({ status: 'stored' });
  });

  it('has calls of learn wait for room, and leaves the room to live runs', async () => {
    const [app, scope] = [await boot({ queue: { size: 1 } }), newScope()];
    const log = { scope, messages: chat(QUESTION, 'refund'), success: true };
    const learned = Array.from({ length: 80 }, () => app.agent.learn(log));
    const reports = await Promise.all([...learned, play(app, { scope }, ['refund'])]);
    expect(reports).toMatchObject(Array(81).fill({ status: 'stored' }));
  });

  it('gives a slow judge neither a slot nor room in the queue', async () => {
    const { success: slow, asked, release } = heldVerdict();
    const success = jest.fn(() => true).mockImplementationOnce(slow);
    const app = await boot({ success, queue: { size: 1, concurrency: 1 } });
    const first = play(app, { scope: newScope() }, ['refund']);
    await asked;
    expect(await play(app, { scope: newScope() }, ['refund'])).toMatchObject({ status: 'stored' });
    release();
    expect(await first).toMatchObject({ status: 'stored' });
  });

  it("writes one at a time if told to, each in its own call's context and out of its transaction", async () => {
    const tenant = new AsyncLocalStorage();
    const currentManager = jest.fn();
    const seen = [];
    let writing = 0;
    const success = ({ scope }) => scope === tenant.getStore();
    const app = await boot({ success, queue: { concurrency: 1 } }, { currentManager });
    intercept(app, 'save_agent_run', (query) => {
      seen.push(++writing);
      return query().finally(() => writing--);
    });
    const scopes = [newScope(), newScope(), newScope()];
    const reports = await Promise.all(
      scopes.map((scope) => tenant.run(scope, () => play(app, { scope }, ['refund']))),
    );
    expect(seen).toEqual([1, 1, 1]);
    expect(reports).toMatchObject(Array(3).fill({ verdict: { success: true } }));
    expect(currentManager).not.toHaveBeenCalled();
  });

  it('does not undo an erase on another replica', async () => {
    const { success, asked, release } = heldVerdict();
    const [app, other] = [await boot({ success }), await boot()];
    const person = { scope: newScope(), subjectId: 'ann' };
    const queued = play(app, person, ['refund']);
    await asked;
    unwrap(await other.memory.eraseSubject(person));
    release();
    expect(await queued).toEqual({ status: 'dropped', reason: 'InvalidState' });
    expect(await proceduresIn(app, person.scope)).toEqual([]);
  });

  it('gives up on shutdown after its time-out, and takes nothing afterwards', async () => {
    const { success, asked } = heldVerdict();
    const app = await boot({ success, queue: { drainTimeoutMs: 1, concurrency: 1 } });
    const queued = [play(app, { scope: newScope() }, ['refund'])];
    await asked;
    await app.module.close();
    queued.push(play(app, { scope: newScope() }, ['refund']));
    expect(await Promise.all(queued)).toEqual([
      { status: 'deferred', executionId: expect.any(String) },
      { status: 'dropped', reason: 'shutdown' },
    ]);
    expect(app.agent.stats.dropped).toBe(1);
  });
});

it('gives up on a run that shows no sign of life, and still stores it if it ends after all', async () => {
  const app = await boot({ idleTimeoutMs: 1 });
  const scope = newScope();
  const run = app.agent.run({ scope });
  await run.begin({ question: QUESTION, tools: TOOLS });
  expect(await run.captured).toEqual({ status: 'dropped', reason: 'abandoned' });
  expect(app.agent.stats.dropped).toBe(1);

  run.end({ status: 'finished', steps: stepsOf('refund') });
  await app.agent.settled();
  expect(await proceduresIn(app, scope)).toEqual([{ tools: 'refund', runs: 1, successes: 1 }]);
});
