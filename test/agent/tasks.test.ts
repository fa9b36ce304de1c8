import { expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { newScope } from '../support/fixtures.js';
import { gate, play, proceduresIn, QUESTION, stepsOf, TOOLS, useReplicas } from './agent-app.js';
import { ENTRY_POINTS } from './mock-agents.js';

const boot = useReplicas();
const outcome = { success: true };
const newTask = () => ({ scope: newScope(), task: 'T-1' });
const ONE_REFUND = [{ tools: 'find_order refund', runs: 1, successes: 1 }];

it('gathers turns from any replica and framework into one run, cued by the opening question', async () => {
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

it('recalls by the opening question in later turns, and versions what it adapts', async () => {
  const app = await boot();
  const ticket = newTask();
  await play(app, { scope: ticket.scope }, ['find_order', 'refund']);
  await play(app, ticket, ['find_order', 'check_policy']);
  expect((await play(app, ticket, ['refund'], { question: 'yes' })).prompt).toContain('refund');
  expect(await app.agent.finishTask({ ...ticket, outcome: { success: false } })).toMatchObject({
    kind: 'new_version',
    verdict: { success: false },
  });
});

it('waits for a turn that is still under way on another replica, and keeps the order of turns', async () => {
  const [one, two] = [await boot(), await boot({ queue: { retryDelayMs: 5, retries: 20 } })];
  const ticket = newTask();
  const slow = one.agent.run(ticket);
  await slow.begin({ question: QUESTION, tools: TOOLS });
  await play(two, ticket, ['refund']);

  const looked = gate();
  const inputs = two.executions.inputs.bind(two.executions);
  jest
    .spyOn(two.executions, 'inputs')
    .mockImplementation((...args) => inputs(...args).finally(looked.open));
  const finished = two.agent.finishTask({ ...ticket, outcome });
  await looked.opened;
  slow.end({ status: 'finished', steps: stepsOf('find_order') });
  await finished;
  expect(await proceduresIn(one, ticket.scope)).toEqual(ONE_REFUND);
});

it('finishes without a turn that was aborted, or lost with its process', async () => {
  const app = await boot({ queue: { retries: 1, retryDelayMs: 1 } });
  const ticket = newTask();
  await app.agent.run(ticket).begin({ question: QUESTION, tools: TOOLS });
  await play(app, ticket, ['track_parcel'], { status: 'aborted' });
  await play(app, ticket, ['find_order', 'refund']);
  await app.agent.finishTask({ ...ticket, outcome });
  expect(await proceduresIn(app, ticket.scope)).toEqual(ONE_REFUND);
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
  const outage = { ok: false, error: { code: 'Unavailable', message: 'injected' } };
  jest.spyOn(app.executions, 'find').mockResolvedValueOnce(outage).mockResolvedValueOnce(outage);
  const run = app.agent.run(ticket);
  await run.begin({ question: QUESTION, tools: TOOLS });
  run.end({ status: 'finished', steps: stepsOf('find_order', 'refund') });
  await app.agent.finishTask({ ...ticket, outcome });
  expect(await proceduresIn(app, ticket.scope)).toEqual(ONE_REFUND);
});

it('needs an outcome, unless the evaluator decides', async () => {
  const ticket = newTask();
  const app = await boot(
    { success: 'evaluator' },
    { evaluator: ({ answer }) => ({ success: answer !== 'Sorry.' }) },
  );
  await play(app, ticket, ['refund']);
  const { agent } = await boot();
  expect(() => agent.finishTask(ticket)).toThrow('outcome: is required');
  const { verdict } = await app.agent.finishTask({ ...ticket, answer: 'Sorry.' });
  expect(verdict).toEqual({ success: false, by: 'evaluator' });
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
