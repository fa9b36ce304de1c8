import { describe, expect, it, jest } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import { AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { DIMENSIONS, newScope } from '../support/fixtures.js';
import { play, proceduresIn, storedText, useReplicas } from './agent-app.js';
import { until } from '../support/locks.js';
import { setBack } from '../support/lifecycle.js';

const boot = useReplicas();
const queue = { retries: 2, retryDelayMs: 1 };

it.each([
  [{}, 'a run that finished may still have failed'],
  [{ success: true }, "must be 'evaluator' or a function"],
  [{ success: 'evaluator', ignoreTool: [] }, 'ignoreTool'],
  [{ success: 'evaluator', queue: { size: 0 } }, 'queue.size'],
])('refuses the options %j', (options, message) => {
  expect(() => AgentMemoryModule.register(options)).toThrow(message);
});

it('stops the boot when what it relies on is missing', async () => {
  await expect(boot({ success: 'evaluator' })).rejects.toThrow('has no evaluator');
  await expect(boot({}, { embedder: undefined })).rejects.toThrow('needs the embedder');
  const imports = [
    AgentMemoryModule.registerAsync({ useFactory: async () => ({ capture: false }) }),
  ];
  const alone = await Test.createTestingModule({ imports }).compile();
  await expect(alone.init()).rejects.toThrow('needs MnemosyneModule');
});

it.each([undefined, {}, { scope: ' ' }, { scope: null }])('refuses a run for %j', async (input) => {
  const { agent } = await boot();
  expect(() => agent.run(input)).toThrow(/^scope: must be a non-blank string/);
});

it('only recalls with capture: false', async () => {
  const scope = newScope();
  await play(await boot(), { scope }, ['refund']);
  const reader = await boot({ capture: false, success: undefined });
  expect(await play(reader, { scope, task: 'T-1' }, ['refund'])).toEqual({
    prompt: expect.stringContaining('refund'),
    status: 'skipped',
    reason: 'capture_off',
  });
  expect(unwrap(await reader.executions.list({ scope })).items).toHaveLength(1);
});

it("takes the host function's verdict, and a person's later feedback from another replica", async () => {
  const evaluator = jest.fn(() => ({ success: true }));
  const app = await boot({ success: async () => false }, { evaluator });
  const scope = newScope();
  const { executionId, verdict } = await play(app, { scope }, ['refund']);
  expect(verdict.success).toBe(false);
  expect(evaluator).not.toHaveBeenCalled();

  unwrap(await (await boot()).memory.recordFeedback({ scope, executionId, worked: true }));
  expect(await proceduresIn(app, scope)).toEqual([{ tools: 'refund', runs: 1, successes: 1 }]);
});

const fail = () => Promise.reject(new Error('could not judge the broken kettle'));

it.each([
  ['a function', { success: () => undefined }, {}, 'no_verdict'],
  ['an evaluator', { success: 'evaluator' }, { evaluator: () => undefined }, 'InvalidState'],
])('stores nothing when %s abstains', async (_, agentOptions, moduleOptions, reason) => {
  const app = await boot({ queue, ...agentOptions }, moduleOptions);
  const scope = newScope();
  expect(await play(app, { scope }, ['refund'])).toMatchObject({ reason });
  expect(await storedText(app, scope)).toBe('[]');
});

it('asks a success function again after it has thrown', async () => {
  const success = jest.fn(() => true).mockImplementationOnce(fail);
  const app = await boot({ queue, success });
  expect(await play(app, { scope: newScope() }, ['refund'])).toMatchObject({ status: 'stored' });
});

describe.each([
  ['throws every time', { success: fail }, {}],
  ['gives no boolean', { success: () => 'no' }, {}],
  ['hangs', { success: () => new Promise(() => undefined) }, { timeouts: { evaluatorMs: 1 } }],
  [
    'is an evaluator that refuses the request',
    { success: 'evaluator' },
    { evaluator: () => Promise.reject({ status: 400 }) },
  ],
])('a run whose judge %s', (_, agentOptions, moduleOptions) => {
  async function playUnjudged() {
    const scope = newScope();
    const options = { source: scope, queue: { ...queue, leaseMs: 50 }, ...agentOptions };
    const app = await boot(options, moduleOptions);
    const { status, executionId } = await play(app, { scope }, ['refund']);
    expect(status).toBe('deferred');
    expect(await proceduresIn(app, scope)).toEqual([]);
    expect(app.logs.join()).not.toContain('kettle');
    return { app, scope, executionId };
  }

  it('counts once a person has judged it', async () => {
    const { app, scope, executionId } = await playUnjudged();
    unwrap(await app.memory.recordFeedback({ scope, executionId, worked: true }));
    await until(async () => (await proceduresIn(app, scope)).length > 0);
    expect(await proceduresIn(app, scope)).toEqual([{ tools: 'refund', runs: 1, successes: 1 }]);
  });

  it('is deleted after a day without feedback', async () => {
    const { app, scope } = await playUnjudged();
    await app.dataSource.query(
      `UPDATE mnemosyne.open_runs SET ${setBack('due_at', "'1 day'")},
         ending = jsonb_set(ending::jsonb, '{at}', '0') WHERE scope = $1`,
      [scope],
    );
    await until(async () => (await storedText(app, scope)) === '[]');
    expect(await proceduresIn(app, scope)).toEqual([]);
  });
});

it('counts a turn whose only call failed', async () => {
  const app = await boot({ success: ({ calls }) => calls.every(({ failed }) => !failed) });
  const scope = newScope();
  for (let turn = 0; turn < 5; turn++) {
    expect(await play(app, { scope }, ['refund!'])).toMatchObject({ status: 'recorded' });
  }
  await play(app, { scope }, ['refund']);
  const since = new Date(Date.now() - 3_600_000);
  expect(unwrap(await app.store.activity({ scope, since })).days).toMatchObject([
    { runs: 6, successes: 1 },
  ]);
});

it('lets the evaluator decide a run with a failed call, and tells it which call that was', async () => {
  const evaluator = jest.fn(() => ({ success: true }));
  const app = await boot({ success: 'evaluator' }, { evaluator });
  const scope = newScope();
  await play(app, { scope }, ['find_order', 'refund']);
  const declined = { tool: 'refund', input: { orderId: 'A-1001' }, output: { error: 'too late' } };
  const { verdict } = await play(app, { scope }, ['find_order', declined]);
  expect(verdict).toEqual({ success: true, by: 'evaluator' });
  const [capture] = evaluator.mock.calls[1];
  expect(capture.calls).toEqual([
    { tool: 'find_order', failed: false },
    { tool: 'refund', failed: true },
  ]);
  expect(JSON.stringify(capture)).not.toMatch(/too late|A-1001/);
});

it("counts a limit against a procedure, and not a provider's error", async () => {
  const app = await boot();
  const scope = newScope();
  await play(app, { scope }, ['find_order', 'refund']);
  await play(app, { scope }, ['find_order'], { status: 'cut_short' });
  expect(await play(app, { scope }, ['find_order'], { status: 'error' })).toMatchObject({
    status: 'skipped',
    reason: 'error',
  });
  expect(await proceduresIn(app, scope)).toEqual([
    { tools: 'find_order refund', runs: 2, successes: 1 },
  ]);
});

it('asks the evaluator again after an outage', async () => {
  const evaluator = jest.fn(() => ({ success: false })).mockImplementationOnce(fail);
  const app = await boot({ queue, success: 'evaluator' }, { evaluator });
  const { verdict } = await play(app, { scope: newScope() }, ['refund'], { answer: 'Sorry.' });
  expect(verdict).toEqual({ success: false, by: 'evaluator' });
  expect(evaluator.mock.calls[1][0]).toMatchObject({ answer: 'Sorry.' });
});

it("writes a judged run to a host's own store, and says that it cannot keep a task", async () => {
  const receipt = { executionId: 'e', reasonletId: 'r', kind: 'new_reasonlet' };
  const remember = jest.fn(async () => ({ ok: true, value: receipt }));
  const store = Object.assign(new (class extends ReasonletStore {})(), {
    dimensions: DIMENSIONS,
    remember,
    search: async () => ({ ok: true, value: [] }),
  });
  const app = await boot({ success: () => false }, { store, dataSource: undefined });
  const scope = newScope();
  expect(await play(app, { scope }, ['refund'])).toMatchObject({ status: 'stored', ...receipt });
  expect(remember.mock.calls).toMatchObject([[{ scope, outcome: { success: false } }, {}]]);

  const unsupported = { status: 'dropped', reason: 'Unsupported' };
  expect(await play(app, { scope, task: 'T-1' }, ['refund'])).toEqual(unsupported);
  expect(await app.agent.finishTask({ scope, task: 'T-1' })).toEqual(unsupported);
});
