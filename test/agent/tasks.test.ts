import { createHash } from 'node:crypto';
import { expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { newScope } from '../support/fixtures.js';
import { until } from '../support/locks.js';
import {
  copyScope,
  cuesIn,
  intercept,
  newTask,
  outage,
  outcome,
  play,
  proceduresIn,
  QUESTION,
  stepsOf,
  storedText,
  TOOLS,
  useReplicas,
} from './agent-app.js';
import { ENTRY_POINTS } from './mock-agents.js';

const boot = useReplicas();
const ONE_REFUND = [{ tools: 'find_order refund', runs: 1, successes: 1 }];

it('gathers turns from any replica and framework into one run, cued by the request', async () => {
  const [one, two] = [await boot(), await boot()];
  const ticket = newTask();
  const turns = [
    [one, 'generateText', QUESTION, ['Which order?']],
    [two, 'LangChain invoke', 'A-1001', [['find_order'], 'Refund it?']],
    [one, 'streamText', 'yes', [['refund'], 'Done.']],
  ];
  const reports = [];
  for (const [{ agent }, entryPoint, question, script] of turns) {
    const run = agent.run(ticket);
    await new Map(ENTRY_POINTS).get(entryPoint)(run, script, { question }).answer;
    reports.push(await run.captured);
  }
  expect(await proceduresIn(one, ticket.scope)).toEqual([]);

  const finished = await Promise.all(
    [one, two].map(({ agent }) => agent.finishTask({ ...ticket, outcome })),
  );
  const [{ executionId }] = finished;
  expect(finished).toMatchObject(Array(2).fill({ status: 'stored', executionId }));
  expect(reports).toEqual(Array(3).fill({ status: 'appended', executionId }));
  expect(await proceduresIn(one, ticket.scope)).toEqual(ONE_REFUND);
  const recall = async (question) =>
    unwrap(await one.memory.recall({ scope: ticket.scope, question }));
  expect(await recall(QUESTION)).toHaveLength(1);
  expect(await recall('yes')).toEqual([]);
  expect(await play(one, ticket, ['refund'])).toMatchObject({ reason: 'task_finished' });
});

it('recalls by the request in later turns, and versions what it adapts', async () => {
  const app = await boot();
  const ticket = newTask();
  await play(app, { scope: ticket.scope }, ['find_order', 'refund']);
  await play(app, ticket, ['find_order']);
  const { prompt } = await play(app, ticket, ['check_policy', 'refund'], { question: 'yes' });
  expect(prompt).toContain('find_order(orderId), then refund(orderId)');
  expect(await app.agent.finishTask({ ...ticket, outcome: { success: false } })).toMatchObject({
    kind: 'new_version',
    verdict: { success: false },
  });
});

it('waits for a turn on another replica for longer than a lease, and keeps the order of turns', async () => {
  const queue = { retries: 0, leaseMs: 900 };
  const [one, two] = [await boot({ queue }), await boot({ queue })];
  const ticket = newTask();
  const slow = one.agent.run(ticket);
  await slow.begin({ question: QUESTION, tools: TOOLS });
  await play(two, ticket, ['refund']);

  const renewal = jest.fn((query) => query());
  intercept(one, 'lease_agent_run', renewal);
  const finished = two.agent.finishTask({ ...ticket, outcome });
  await until(() => renewal.mock.calls.length > 5);
  slow.end({ status: 'finished', steps: stepsOf('find_order') });
  expect(await finished).toMatchObject({ status: 'stored' });
  expect(await proceduresIn(one, ticket.scope)).toEqual(ONE_REFUND);
});

it('lets a tool finish the task of its own turn', async () => {
  const app = await boot({ queue: { retries: 0 } });
  const ticket = newTask();
  await play(app, ticket, ['find_order']);
  const run = app.agent.run(ticket);
  await run.begin({ question: 'yes', tools: TOOLS });
  const finished = app.agent.finishTask({ ...ticket, outcome });
  await until(async () => (await storedText(app, ticket.scope)).includes('judge'));
  run.end({ status: 'finished', steps: stepsOf('refund') });
  await finished;
  expect(await proceduresIn(app, ticket.scope)).toEqual(ONE_REFUND);
});

it('finishes without a turn that was aborted', async () => {
  const [app, ticket] = [await boot(), newTask()];
  await play(app, ticket, ['track_parcel'], { status: 'aborted' });
  await play(app, ticket, ['find_order', 'refund']);
  await app.agent.finishTask({ ...ticket, outcome });
  expect(await proceduresIn(app, ticket.scope)).toEqual(ONE_REFUND);
});

it.each(['aborted', 'abandoned'])('leaves no trace of a first turn that was %s', async (status) => {
  const app = await boot();
  const ticket = newTask();
  await play(app, { ...ticket, subjectId: 'ann' }, ['think'], { question: 'close it all', status });
  expect(await storedText(app, ticket.scope)).toBe('[]');
  await play(app, ticket, ['find_order', 'refund']);
  await play(app, ticket, ['think'], { question: 'forget that', status });
  expect(await storedText(app, ticket.scope)).not.toContain('forget');
  await app.agent.finishTask({ ...ticket, outcome });
  expect(await cuesIn(app, ticket.scope)).toEqual([QUESTION]);
});

it.each([[['refund']], [['find_order', 'refund']]])(
  "counts the steps before a provider's error once, when the next turn brings %j",
  async (steps) => {
    const app = await boot();
    const ticket = newTask();
    await play(app, ticket, ['find_order'], { status: 'error' });
    await play(app, ticket, steps);
    const { reasonletId } = await app.agent.finishTask({ ...ticket, outcome });
    const { graph } = unwrap(await app.store.get({ scope: ticket.scope, reasonletId })).reasonlet;
    expect(graph.nodes.map(({ id, properties }) => [id, properties.repeated])).toEqual([
      ['find_order', undefined],
      ['refund', undefined],
    ]);
  },
);

it('advises a ticket that reopens after a prune', async () => {
  const app = await boot();
  const ticket = newTask();
  await play(app, ticket, ['find_order', 'refund']);
  await app.agent.finishTask({ ...ticket, outcome });
  const policy = { scope: ticket.scope, executionsEndedBefore: new Date(Date.now() + 1_000) };
  expect(unwrap(await app.store.prune(policy)).executions).toBe(1);
  expect(await play(app, ticket, ['refund'])).toEqual({
    prompt: expect.stringContaining('find_order'),
    status: 'skipped',
    reason: 'task_finished',
  });
  expect(app.logs).toEqual([]);
});

it('finishes the copy of an open task in another scope, with the feedback on it', async () => {
  const app = await boot();
  const ticket = newTask();
  const { executionId } = await play(app, ticket, ['find_order']);
  unwrap(await app.memory.recordFeedback({ scope: ticket.scope, executionId, worked: true }));
  const copy = { ...ticket, scope: newScope() };
  await copyScope(app, ticket.scope, copy.scope);
  await play(app, copy, ['refund'], { question: 'yes' });
  expect(await app.agent.finishTask(copy)).toMatchObject({ verdict: { by: 'human' } });
  expect(await proceduresIn(app, copy.scope)).toEqual(ONE_REFUND);
  expect(await cuesIn(app, copy.scope)).toEqual([QUESTION]);
});

it('goes on with a task as release 0.1.0 left it', async () => {
  const app = await boot();
  const { scope, task } = newTask();
  const idempotencyKey = createHash('sha256')
    .update(JSON.stringify(['task', scope, 'agent', task]))
    .digest('hex');
  const begun = { question: QUESTION, provenance: { source: 'agent' }, position: null };
  const run = { scope, ...unwrap(await app.executions.start({ scope, idempotencyKey, ...begun })) };
  const outline = [[{ tool: 'find_order', arguments: ['orderId'], failed: false }]];
  for (const [ordinal, input] of [{ turn: 't' }, { turn: 't', outline, offered: [] }].entries()) {
    unwrap(await app.executions.step({ ...run, ordinal, input, position: null }));
  }

  await play(app, { scope, task }, ['refund'], { question: 'yes' });
  expect(await app.agent.finishTask({ scope, task, outcome })).toMatchObject({
    executionId: run.executionId,
  });
  expect(await proceduresIn(app, scope)).toEqual(ONE_REFUND);
  expect(await cuesIn(app, scope)).toEqual([QUESTION]);
});

it('keeps feedback on an open task until it ends', async () => {
  const app = await boot();
  const ticket = newTask();
  const { executionId } = await play(app, ticket, ['find_order', 'refund']);
  const run = { scope: ticket.scope, executionId };
  unwrap(await app.memory.recordFeedback({ ...run, worked: false, comment: 'Wrong order.' }));
  expect(await app.agent.finishTask({ ...ticket, outcome })).toMatchObject({
    verdict: { success: false, by: 'human' },
  });
  expect(await proceduresIn(app, ticket.scope)).toEqual([{ ...ONE_REFUND[0], successes: 0 }]);
  expect(unwrap(await app.executions.get(run)).feedback.comment).toBe('Wrong order.');
});

it("learns nothing from a task of which the host's guard refused a turn", async () => {
  const guard = ({ question }) => ({ allow: !question?.includes('lawyer') });
  const app = await boot({}, { guard });
  const ticket = newTask();
  await play(app, ticket, ['find_order']);
  const refused = await play(app, ticket, ['check_policy'], { question: 'ask my lawyer' });
  await play(app, ticket, ['refund'], { question: 'yes' });
  await app.agent.finishTask({ ...ticket, outcome });
  expect(refused).toMatchObject({ status: 'dropped', reason: 'Blocked' });
  expect(await proceduresIn(app, ticket.scope)).toEqual([]);
  expect(await storedText(app, ticket.scope)).not.toContain('lawyer');
});

it('loses no turn when several end at once', async () => {
  const app = await boot();
  const ticket = newTask();
  await Promise.all(Object.keys(TOOLS).map((tool) => play(app, ticket, [tool])));
  await app.agent.finishTask({ ...ticket, outcome });
  const [{ tools }] = await proceduresIn(app, ticket.scope);
  expect(tools.split(' ').sort()).toEqual(Object.keys(TOOLS).sort());
});

it('keeps a turn that ran during an outage, even if the task is finished at once', async () => {
  const app = await boot({ queue: { retryDelayMs: 5, retries: 20 } });
  const ticket = newTask();
  const write = jest.fn((query) => query());
  write.mockImplementationOnce(() => outage()).mockImplementationOnce(() => outage());
  intercept(app, 'save_agent_run', write);
  const run = app.agent.run(ticket);
  await run.begin({ question: QUESTION, tools: TOOLS });
  run.end({ status: 'finished', steps: stepsOf('find_order', 'refund') });
  await app.agent.finishTask({ ...ticket, outcome });
  expect(await proceduresIn(app, ticket.scope)).toEqual(ONE_REFUND);
});

it('asks the evaluator once when two replicas finish a task without an outcome', async () => {
  const evaluator = jest.fn(({ answer }) => ({ success: answer !== 'Sorry.' }));
  const replicas = [];
  while (replicas.length < 2) replicas.push(await boot({ success: 'evaluator' }, { evaluator }));
  const ticket = newTask();
  await play(replicas[0], ticket, ['refund']);
  const reports = await Promise.all(
    replicas.map(({ agent }) => agent.finishTask({ ...ticket, answer: 'Sorry.' })),
  );
  expect(reports).toMatchObject(Array(2).fill({ verdict: { success: false, by: 'evaluator' } }));
  expect(evaluator).toHaveBeenCalledTimes(1);
  expect(await storedText(replicas[0], ticket.scope)).not.toContain('Sorry');
});

it('asks the success function, and leaves the task open if that abstains', async () => {
  const success = jest.fn(() => false).mockReturnValueOnce(undefined);
  const app = await boot({ success });
  const ticket = newTask();
  await play(app, { ...ticket, subjectId: 'ann' }, ['find_order', 'refund!']);
  const finish = () => app.agent.finishTask({ ...ticket, answer: 'Sorry.' });
  expect(await finish()).toEqual({ status: 'skipped', reason: 'no_verdict' });
  expect(await storedText(app, ticket.scope)).not.toContain('Sorry');
  expect(await finish()).toMatchObject({ verdict: { success: false, by: 'agent' } });
  expect(success.mock.calls[1][0]).toEqual({
    scope: ticket.scope,
    subjectId: 'ann',
    question: QUESTION,
    answer: 'Sorry.',
    calls: [
      { tool: 'find_order', failed: false },
      { tool: 'refund', failed: true },
    ],
  });
});

it('cancels a task that used no tool', async () => {
  const app = await boot();
  const ticket = newTask();
  const { executionId } = await play(app, ticket, []);
  expect(await app.agent.finishTask({ ...ticket, outcome })).toMatchObject({ reason: 'no_tools' });
  expect(unwrap(await app.executions.get({ scope: ticket.scope, executionId })).status).toBe(
    'cancelled',
  );
});

it('brings nothing back after its subject was erased', async () => {
  const app = await boot();
  const ticket = newTask();
  const run = app.agent.run({ ...ticket, subjectId: 'ann' });
  await run.begin({ question: QUESTION, tools: TOOLS });
  unwrap(await app.memory.eraseSubject({ scope: ticket.scope, subjectId: 'ann' }));
  run.end({ status: 'finished', steps: stepsOf('refund') });

  expect(await app.agent.finishTask({ ...ticket, outcome })).toMatchObject({
    reason: 'no_such_task',
  });
  expect(unwrap(await app.executions.list({ scope: ticket.scope })).items).toEqual([]);
});
