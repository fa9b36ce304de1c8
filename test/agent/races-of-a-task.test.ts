import { describe, expect, it, jest } from '@jest/globals';
import { MnemosyneMigrator, unwrap } from 'nestjs-mnemosyne';
import { DIMENSIONS, newScope, wordEmbedder } from '../support/fixtures.js';
import { soon } from '../support/lifecycle.js';
import { until } from '../support/locks.js';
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
import { chat } from './chat-logs.js';

const boot = useReplicas();

/** Does `work` just before the replica's next call of a database function. */
function beforeNext(app, routine, work) {
  const call = jest.fn((query) => query());
  call.mockImplementationOnce(async (query) => work().then(query));
  intercept(app, routine, call);
}

const pruneRuns = async ({ store }, scope) =>
  unwrap(await store.prune({ scope, executionsEndedBefore: soon() }));

describe('a key whose run is stored and pruned between a look-up and a write', () => {
  it('starts no second task', async () => {
    const [slow, other, ticket] = [await boot(), await boot(), newTask()];
    beforeNext(slow, 'save_agent_run', async () => {
      await play(other, ticket, ['refund']);
      await other.agent.finishTask({ ...ticket, outcome });
      await pruneRuns(other, ticket.scope);
    });
    expect(await play(slow, ticket, ['refund'])).toMatchObject({ reason: 'task_finished' });
    expect(unwrap(await other.executions.list({ scope: ticket.scope })).items).toEqual([]);
  });

  it('teaches a log no second time', async () => {
    const [slow, other, scope] = [await boot(), await boot(), newScope()];
    const log = { scope, messages: chat(QUESTION, 'refund'), success: true, idempotencyKey: 'a' };
    beforeNext(slow, 'finish_agent_run', async () => {
      await other.agent.learn(log);
      await pruneRuns(other, scope);
    });
    expect(await slow.agent.learn(log)).toMatchObject({ reason: 'already_learned' });
    expect(await proceduresIn(other, scope)).toMatchObject([{ runs: 1 }]);
  });
});

it('keeps a later turn that began in an outage, if its own replica finishes the task', async () => {
  const [app, ticket] = [await boot(), newTask()];
  await play(app, ticket, ['find_order']);
  beforeNext(app, 'save_agent_run', outage);
  const run = app.agent.run(ticket);
  await run.begin({ question: 'yes', tools: TOOLS });
  const finished = app.agent.finishTask({ ...ticket, outcome });
  // Long enough for the ending to be saved, if it did not wait.
  await play(app, newTask(), ['think']);
  run.end({ status: 'finished', steps: stepsOf('refund') });
  await finished;
  expect(await proceduresIn(app, ticket.scope)).toMatchObject([{ tools: 'find_order refund' }]);
});

it("stores no anonymous turn that was joining a subject's task when they were erased", async () => {
  const [app, ticket] = [await boot(), newTask()];
  const ann = { scope: ticket.scope, subjectId: 'ann' };
  await play(app, { ...ticket, ...ann }, ['find_order']);
  beforeNext(app, 'save_agent_run', () => app.store.eraseSubject(ann));
  await play(app, ticket, ['refund'], { question: 'I live at 12 Elm Street' });
  expect(await storedText(app, ticket.scope)).toBe('[]');
});

it('stores nothing of an anonymous turn whose task was named and erased while it ran', async () => {
  const [app, ticket] = [await boot(), newTask()];
  const ann = { scope: ticket.scope, subjectId: 'ann' };
  const run = app.agent.run(ticket);
  await run.begin({ question: 'I live at 12 Elm Street', tools: TOOLS });
  await play(app, { ...ticket, ...ann }, ['find_order']);
  unwrap(await app.store.eraseSubject(ann));
  run.end({ status: 'finished', steps: stepsOf('refund') });
  expect(await run.captured).toMatchObject({ reason: 'no_such_task' });
  expect(await storedText(app, ticket.scope)).toBe('[]');
});

it("keeps no words of an aborted turn in a later turn's request", async () => {
  const [app, ticket] = [await boot(), newTask()];
  const aborted = app.agent.run(ticket);
  await aborted.begin({ question: 'close my account', tools: TOOLS });
  await play(app, ticket, ['refund']);
  aborted.end({ status: 'aborted' });
  await aborted.captured;
  expect(await storedText(app, ticket.scope)).not.toContain('close my account');
});

describe('a task that is open while the embedding model changes', () => {
  const boot = useReplicas();

  it('has its requests embedded anew', async () => {
    const [before, ticket] = [await boot(), newTask()];
    await play(before, ticket, ['refund']);
    const embedder = wordEmbedder(DIMENSIONS, 'another');
    unwrap(
      await before.module.get(MnemosyneMigrator).reembed({ embedder, dimensions: DIMENSIONS }),
    );

    const embed = jest.spyOn(embedder, 'embed');
    const { agent } = await boot({}, { embedder });
    expect(await agent.finishTask({ ...ticket, outcome })).toMatchObject({ status: 'stored' });
    expect(embed.mock.calls.flatMap(([texts]) => texts)).toContain(QUESTION);
  });
});

it('stays finished by an outcome when an earlier judge gives no verdict', async () => {
  const [asked, verdict, ticket] = [gate(), gate(), newTask()];
  const judge = await boot({ success: () => (asked.open(), verdict.opened) });
  const other = await boot();
  await play(judge, ticket, ['find_order']);
  const judged = judge.agent.finishTask(ticket);
  await asked.opened;

  let lateTurn;
  beforeNext(other, 'finish_agent_run', async () => {
    verdict.open(undefined);
    await judged;
    lateTurn = await play(judge, ticket, ['refund']);
  });
  await other.agent.finishTask({ ...ticket, outcome });

  expect(lateTurn).toMatchObject({ status: 'skipped', reason: 'task_finished' });
});

it('takes an outcome that came while the judge was asked, though the judge answers first', async () => {
  const [asked, verdict, ticket] = [gate(), gate(), newTask()];
  const judge = await boot({ success: () => (asked.open(), verdict.opened) });
  const other = await boot();
  await play(judge, ticket, ['refund']);
  const judged = judge.agent.finishTask(ticket);
  await asked.opened;

  beforeNext(other, 'finish_agent_run', () => (verdict.open(false), judged));
  expect(await other.agent.finishTask({ ...ticket, outcome })).toMatchObject({
    verdict: { success: true },
  });
  expect(await judged).toMatchObject({ status: 'deferred' });
});

it('drops a late verdict on a task that has been reopened and has gained a turn', async () => {
  const [asked, verdict, ticket] = [gate(), gate(), newTask()];
  const slow = await boot({ success: () => (asked.open(), verdict.opened) });
  await play(slow, ticket, ['find_order']);
  const judged = slow.agent.finishTask(ticket);
  await asked.opened;

  const other = await boot({ success: () => undefined, queue: { leaseMs: 100 } });
  const waiting = 'scope = $1 AND due_at IS NOT NULL';
  const query = (text) => other.dataSource.query(`${text} WHERE ${waiting}`, [ticket.scope]);
  await query('UPDATE mnemosyne.open_runs SET due_at = now()');
  await until(async () => (await query('SELECT FROM mnemosyne.open_runs')).length === 0);
  expect(await play(slow, ticket, ['refund'])).toMatchObject({ status: 'appended' });
  verdict.open(true);
  expect(await judged).toMatchObject({ reason: 'no_verdict' });

  await slow.agent.finishTask({ ...ticket, outcome });
  expect(await proceduresIn(slow, ticket.scope)).toMatchObject([{ tools: 'find_order refund' }]);
});
