import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { payloadCodec } from '../support/codec.js';
import { until } from '../support/locks.js';
import { setBack } from '../support/lifecycle.js';
import {
  gate,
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

const boot = useReplicas();

/** A replica that cannot reach its tasks while `isDown`. */
async function bootCutOff(queue = {}, moduleOptions = {}) {
  const app = { ...(await boot({ queue: { retries: 0, ...queue } }, moduleOptions)), isDown: true };
  intercept(app, 'read_agent_run', (query) => (app.isDown ? outage() : query()));
  return app;
}

async function begin({ agent }, input) {
  const run = agent.run(input);
  await run.begin({ question: QUESTION, tools: TOOLS });
  return (...steps) => (run.end({ status: 'finished', steps: stepsOf(...steps) }), run.captured);
}

async function expectNothingLearned(app, { scope }) {
  expect((await proceduresIn(app, scope)).filter(({ runs }) => runs > 0)).toEqual([]);
  expect(unwrap(await app.memory.recall({ scope, question: QUESTION }))).toEqual([]);
}

it('learns nothing from a task whose turn was lost with its process', async () => {
  const [app, lost, ticket] = [await boot(), await boot({ queue: { leaseMs: 30 } }), newTask()];
  await begin(lost, ticket);
  await lost.module.close();
  await play(app, ticket, ['refund']);
  const report = await app.agent.finishTask({ ...ticket, outcome });
  expect(report).toEqual({ status: 'dropped', reason: 'lost_turn' });
  await expectNothingLearned(app, ticket);
});

describe.each([
  ['first', []],
  ['second', [['find_order']]],
])('a task whose %s turn never reached the database', (_, earlierTurns) => {
  async function loseTurn(queue?) {
    const [cutOff, other, ticket] = [await bootCutOff(queue), await boot(), newTask()];
    for (const steps of earlierTurns) await play(other, ticket, steps);
    expect(await play(cutOff, ticket, ['check_policy'])).toMatchObject({ status: 'dropped' });
    return { cutOff, other, ticket };
  }

  it('teaches nothing when the same replica finishes it', async () => {
    const { cutOff, ticket } = await loseTurn({ leaseMs: 600_000 });
    cutOff.isDown = false;
    await play(cutOff, ticket, ['refund']);
    expect(await cutOff.agent.finishTask({ ...ticket, outcome })).toMatchObject({
      status: 'skipped',
    });
    await expectNothingLearned(cutOff, ticket);
  });

  it('teaches nothing after that replica has shut down', async () => {
    const { cutOff, other, ticket } = await loseTurn({ leaseMs: 600_000 });
    cutOff.isDown = false;
    await cutOff.module.close();
    await play(other, ticket, ['refund']);
    await other.agent.finishTask({ ...ticket, outcome });
    await expectNothingLearned(other, ticket);
  });

  it('is taken back if another replica has finished it meanwhile', async () => {
    const { cutOff, other, ticket } = await loseTurn({ leaseMs: 50 });
    await play(other, ticket, ['refund']);
    await other.agent.finishTask({ ...ticket, outcome });
    cutOff.isDown = false;
    await until(async () => (await proceduresIn(other, ticket.scope))[0].runs === 0);
    await expectNothingLearned(other, ticket);
  });
});

it('takes back a task that was finished while a turn was out of reach, and no other run', async () => {
  const [cutOff, other, ticket] = [await bootCutOff(), await boot(), newTask()];
  await play(other, { scope: ticket.scope }, ['find_order']);
  const question = 'kettle whereabouts unknown';
  const offered = async () => unwrap(await other.memory.recall({ scope: ticket.scope, question }));
  await play(other, ticket, ['find_order'], { question });
  const end = await begin(cutOff, ticket);
  await other.agent.finishTask({ ...ticket, outcome });
  expect(await offered()).toHaveLength(1);
  cutOff.isDown = false;
  await end('refund');
  expect(await offered()).toEqual([]);
  expect(await proceduresIn(other, ticket.scope)).toEqual([
    { tools: 'find_order', runs: 1, successes: 1 },
  ]);
});

it('cancels a task that is being judged without a turn', async () => {
  const [asked, verdict, ticket] = [gate(), gate(), newTask()];
  const judge = await boot({ success: () => (asked.open(), verdict.opened) }, { payloadCodec });
  const cutOff = await bootCutOff({}, { payloadCodec });
  await play(judge, ticket, ['find_order']);
  const end = await begin(cutOff, { ...ticket, subjectId: 'ann' });
  const finished = judge.agent.finishTask(ticket);
  await asked.opened;
  cutOff.isDown = false;
  expect(await end('refund')).toEqual({ status: 'skipped', reason: 'task_finished' });
  verdict.open(true);
  await finished;
  await expectNothingLearned(judge, ticket);
});

it.each([
  ['began after the task was finished', true, ['refund']],
  ['took no step', false, []],
])('keeps a task whose lost turn %s', async (_, isLate, steps) => {
  const [cutOff, other, ticket] = [await bootCutOff(), await boot(), newTask()];
  await play(other, ticket, ['find_order']);
  if (isLate) {
    await other.agent.finishTask({ ...ticket, outcome });
    await other.dataSource.query(
      `UPDATE mnemosyne.executions SET ${setBack('ended_at', "'10 s'")} WHERE scope = $1`,
      [ticket.scope],
    );
  }
  await play(cutOff, ticket, steps);
  cutOff.isDown = false;
  await cutOff.agent.finishTask({ ...ticket, outcome });
  expect(await proceduresIn(other, ticket.scope)).toMatchObject([{ runs: 1 }]);
});

it('stores nothing for a lost turn whose subject was erased since', async () => {
  const [cutOff, ticket] = [await bootCutOff(), newTask()];
  await play(cutOff, { ...ticket, subjectId: 'ann' }, ['refund']);
  unwrap(await cutOff.store.eraseSubject({ scope: ticket.scope, subjectId: 'ann' }));
  cutOff.isDown = false;
  await cutOff.agent.finishTask({ ...ticket, outcome });
  expect(await storedText(cutOff, ticket.scope)).toBe('[]');
});

it("learns nothing from a task whose first turn the host's guard refused", async () => {
  const guard = ({ question }) => ({ allow: !question?.includes('lawyer') });
  const [app, ticket] = [await boot({}, { guard }), newTask()];
  await play(app, ticket, ['check_policy'], { question: 'ask my lawyer' });
  await play(app, ticket, ['refund']);
  await app.agent.finishTask({ ...ticket, outcome });
  await expectNothingLearned(app, ticket);
});

it('puts a turn that is saved late before those that began after it', async () => {
  const [cutOff, other, ticket] = [await bootCutOff(), await boot(), newTask()];
  const end = await begin(cutOff, ticket);
  const begun = Date.now();
  await until(() => Date.now() > begun);
  await play(other, ticket, ['refund']);
  cutOff.isDown = false;
  await end('find_order');
  await other.agent.finishTask({ ...ticket, outcome });
  expect(await proceduresIn(other, ticket.scope)).toMatchObject([{ tools: 'find_order refund' }]);
});

it.each([
  ['is never resumed', [], 'find_order check_policy'],
  ['is resumed', [['check_policy', 'refund']], 'find_order check_policy refund'],
])('counts the steps before a pause once, if the turn %s', async (_, laterTurns, tools) => {
  const [app, ticket] = [await boot(), newTask()];
  await play(app, ticket, ['find_order']);
  await play(app, ticket, ['check_policy', 'refund!'], { status: 'paused' });
  for (const steps of laterTurns) await play(app, ticket, steps);
  const { executionId } = await app.agent.finishTask({ ...ticket, outcome });
  const { record } = unwrap(await app.executions.get({ scope: ticket.scope, executionId }));
  expect(record.steps.map(({ tool }) => tool).join(' ')).toBe(tools);
});

it.each([
  ['counts them if no later turn takes one', [], 'find_order refund'],
  ['leaves them out if a later turn takes others', ['track_parcel'], 'find_order track_parcel'],
])('keeps only the steps of an aborted turn, and %s', async (_, laterSteps, tools) => {
  const [app, ticket, reader] = [await boot(), newTask(), new AbortController()];
  await play(app, ticket, ['find_order']);
  const run = app.agent.run(ticket);
  await run.begin({ question: 'to my new card', tools: TOOLS, signal: reader.signal });
  await run.advise(stepsOf('refund'));
  reader.abort();
  await run.captured;
  await play(app, ticket, laterSteps, { question: 'thanks' });
  await app.agent.finishTask({ ...ticket, outcome });
  expect(await proceduresIn(app, ticket.scope)).toMatchObject([{ tools }]);
  expect(await storedText(app, ticket.scope)).not.toContain('new card');
});

it('keeps the steps of an interrupted turn that only an aborted one repeats', async () => {
  const [app, ticket] = [await boot(), newTask()];
  await play(app, ticket, ['find_order'], { status: 'error' });
  await play(app, ticket, ['find_order'], { status: 'aborted' });
  await play(app, ticket, ['refund']);
  await app.agent.finishTask({ ...ticket, outcome });
  expect(await proceduresIn(app, ticket.scope)).toMatchObject([{ tools: 'find_order refund' }]);
});
