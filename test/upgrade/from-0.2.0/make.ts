// Wrote the fixtures beside it, which are frozen. To repeat that, copy test/upgrade to the same place
// in a checkout of release 0.2.0 (commit 9737ee6), and there run:
//
//   npm run postgres -- npx --no tsx test/upgrade/from-0.2.0/make.ts
import assert from 'node:assert/strict';
import { NestFactory } from '@nestjs/core';
import * as mnemosyne from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { MnemosyneMcpModule } from 'nestjs-mnemosyne/mcp';
import { DataSource } from 'typeorm';
import { AGENT_OPTIONS, chain, OPTIONS, run, scope, takeTurn } from '../host.js';
import { answersOf, dump, exportOf, writeFixtures } from '../writing.js';
import { callMcp, DEFINITION, LOG, MCP_REQUEST, mcpOptions, OPTIONS_OF, TOOLS } from './inputs.js';

const { MnemosyneModule, unwrap } = mnemosyne;
const url = process.env.DATABASE_URL!;
const dataSource = await new DataSource({ type: 'postgres', url }).initialize();
await mnemosyne.migrateMnemosyne(dataSource, { dimensions: OPTIONS.dimensions });

const hostOf = (options, feature) => ({
  module: class Host {},
  imports: [MnemosyneModule.forRoot({ ...options, dataSource }), feature],
});

async function boot(scope, agentOptions = {}, options = {}) {
  const app = await NestFactory.createApplicationContext(
    hostOf(
      { ...OPTIONS_OF[scope], ...options },
      AgentMemoryModule.register({ ...AGENT_OPTIONS, ...agentOptions }),
    ),
    { logger: ['error', 'warn'] },
  );
  const agent = app.get(AgentMemory);
  return {
    agent,
    store: app.get(mnemosyne.ReasonletStore),
    memory: app.get(mnemosyne.ReasonletMemory),
    executions: app.get(mnemosyne.ReasonletExecutions),
    close: () => app.close(),
    turn: (input, question, calls, ending = {}) =>
      takeTurn(agent, { scope, ...input }, { question, tools: TOOLS, calls, ...ending }),
  };
}

const [acme, initech] = [await boot('acme'), await boot('initech')];
const { store, memory, executions } = acme;

const call = (tool, input = {}) => ({ tool, input, output: 'ok' });
const failing = (tool, error, input = {}) => ({ tool, input, output: `Error: ${error}` });
const calls = (tools) => tools.split(' ').map((tool) => call(tool));
const REFUND_IN_CENTS = [
  ...calls('find_order check_policy'),
  failing('refund', 'the amount must be in cents', { orderId: 'A-1001', amount: 12.5 }),
  call('refund', { orderId: 'A-1001', amount: 1250 }),
];
const BOUNCED = failing('send_invoice', 'the mailbox is full', { email: 'dana@example.com' });

async function addDefinitionAndDeparture() {
  unwrap(await memory.define(DEFINITION));
  await acme.turn({ subjectId: 'eve' }, 'refund my order now', calls('find_order refund'));
}

async function addLessons() {
  const locked = failing('unlock', 'only Priya Raman may unlock accounts');
  for (const subjectId of ['ada', 'bo', 'cy']) {
    await acme.turn({ subjectId }, 'refund my order please', REFUND_IN_CENTS);
    await acme.turn({ subjectId }, 'locked out of account', [locked, call('find_account')]);
    await initech.turn({ subjectId }, 'refund my order please', REFUND_IN_CENTS);
  }
  // With the one in the open task, this error is one report short of a lesson.
  await acme.turn({ subjectId: 'ada' }, 'copy of last bill', [BOUNCED, call('print_invoice')]);

  unwrap(await memory.addLesson({ scope, tool: 'refund', text: 'Refund to the original card.' }));
  const outdated = unwrap(await memory.addLesson({ scope, text: 'Offer a voucher first.' }));
  unwrap(await store.retireLesson({ scope, lessonId: outdated.lessonId }));

  for (const [subjectId, tool, lesson] of [
    ['bo', 'upgrade', 'Give a quote before an upgrade.'],
    ['cy', 'reship', 'Confirm the address before you reship.'],
  ]) {
    const judged = await boot(scope, {}, { evaluator: () => ({ success: false, lesson }) });
    const capture = { ...run(subjectId, `${tool} it today`), graph: chain(tool) };
    unwrap(await judged.memory.remember(capture));
    await judged.close();
  }
  const { items } = unwrap(await store.listLessons({ scope, status: 'pending_review' }));
  const { id: lessonId } = items.find(({ tool }) => tool === 'upgrade');
  unwrap(await store.approveLesson({ scope, lessonId }));
}

async function addFinishedRuns() {
  const drawn = await boot(scope, { holdout: 0.5 });
  for (const subjectId of ['ada', 'bo', 'cy', 'jo', 'kim', 'lee', 'mo', 'nia']) {
    await drawn.turn({ subjectId }, MCP_REQUEST, calls('track reship'), { tokens: 900 });
  }
  await drawn.turn({ subjectId: 'fay' }, 'track anything', calls('track'), { status: 'error' });
  await drawn.close();

  const ticket = { scope, task: 'finished' };
  await acme.turn({ ...ticket, subjectId: 'bo' }, 'price of premium plan', calls('quote'));
  await acme.turn({ ...ticket, subjectId: 'bo' }, 'switch me over', calls('upgrade'));
  const { executionId } = await acme.agent.finishTask({ ...ticket, outcome: { success: true } });
  unwrap(await memory.recordFeedback({ scope, executionId, worked: true, comment: 'Très bien' }));

  await acme.agent.learn(LOG);
}

async function addOpenTasks() {
  const dana = { task: 'open', subjectId: 'dana' };
  for (const app of [acme, initech]) {
    await app.turn(dana, 'resend march invoice', [call('find_invoice', { month: 3 })]);
    await app.turn(dana, 'use work address', [BOUNCED]);
  }
  await acme.turn({ ...dana, subjectId: 'gus' }, 'guest speaking here', calls('find_account'));
  await acme.turn(dana, 'never mind that', calls('print_invoice'), { status: 'aborted' });

  const shadow = await boot(scope, { holdout: 1 });
  const heldOut = { task: 'held-out', subjectId: 'fay' };
  await shadow.turn(heldOut, MCP_REQUEST, calls('track'), { tokens: 400 });
  await shadow.close();
}

/** A replica shuts down while its evaluator thinks. */
async function leaveWithoutVerdict(endRun) {
  let onAsked;
  const asked = new Promise((resolve) => (onAsked = resolve));
  const evaluator = () => (onAsked(), new Promise(() => undefined));
  const options = { source: 'judged', success: 'evaluator', queue: { drainTimeoutMs: 1 } };
  const app = await boot(scope, options, { evaluator });
  const report = endRun(app);
  await asked;
  await app.close();
  assert.equal((await report).status, 'deferred');
  return (await report).executionId;
}

async function addWaitingVerdicts() {
  const loneRun = await leaveWithoutVerdict(({ turn }) =>
    turn({ subjectId: 'hal' }, 'move flight to friday', calls('find_booking rebook'), {
      answer: 'You fly on Friday.',
    }),
  );
  const task = await leaveWithoutVerdict(async ({ turn, agent }) => {
    const ticket = { scope, task: 'waiting' };
    await turn({ ...ticket, subjectId: 'ida' }, 'password stopped working', calls('find_account'));
    await turn({ ...ticket, subjectId: 'ida' }, 'open it again', calls('unlock'));
    return agent.finishTask({ ...ticket, answer: 'It is unlocked.' });
  });
  return { loneRun, task };
}

async function addUnreportedMcpRun() {
  const host = hostOf(OPTIONS_OF.acme, MnemosyneMcpModule.forRoot(mcpOptions(0.01)));
  const app = await NestFactory.create(host, { logger: false, forceCloseConnections: true });
  await app.listen(0, '127.0.0.1');
  const conversation = [{ user: MCP_REQUEST, calls: [] }];
  const { runId, next } = await callMcp(app, 'get_advice', { conversation });
  assert.equal(next[0].tool, 'track');
  await app.close();
  return runId;
}

async function addOpenExecution() {
  const provenance = { source: 'workflow', subjectId: 'bo' };
  const begun = { scope, provenance, question: 'kettle smells burnt', idempotencyKey: 'open' };
  const { executionId } = unwrap(await executions.start({ ...begun, position: { at: 'start' } }));
  const step = { ordinal: 0, input: 'kettle', position: { at: 'n0' } };
  unwrap(await executions.step({ scope, executionId, ...step }));
}

async function addErasedSubject() {
  for (const subjectId of ['gone', 'kept']) {
    const capture = { ...run(subjectId, `hello from ${subjectId}`), graph: chain('greet') };
    unwrap(await memory.remember({ ...capture, scope: 'globex', impersonal: true }));
  }
  unwrap(await store.eraseSubject({ scope: 'globex', subjectId: 'gone' }));
}

const madeAt = new Date();
await addDefinitionAndDeparture();
await addLessons();
await addFinishedRuns();
await addOpenTasks();
const waiting = await addWaitingVerdicts();
const mcpRunId = await addUnreportedMcpRun();
await addOpenExecution();
await addErasedSubject();

const answers = { madeAt, waiting, mcpRunId, impact: unwrap(await store.impact({ scope })) };
const files = { 'database.sql': dump(url) };
for (const [scope, app] of Object.entries({ acme, initech })) {
  const lessons = unwrap(await app.store.listLessons({ scope })).items;
  answers[scope] = { ...(await answersOf(app, scope)), lessons };
  files[`${scope}.jsonl`] = await exportOf(app, scope);
  await app.close();
}
writeFixtures(import.meta.url, { ...files, 'answers.json': JSON.stringify(answers) });
await dataSource.destroy();
