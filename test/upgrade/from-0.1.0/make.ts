// Wrote the fixtures beside it, which are frozen. To repeat that, copy test/upgrade to the same place
// in a checkout of release 0.1.0 (commit 715bf0b), and there run:
//
//   npm run postgres -- npx --no tsx test/upgrade/from-0.1.0/make.ts
import { NestFactory } from '@nestjs/core';
import * as mnemosyne from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { DataSource } from 'typeorm';
import { AGENT_OPTIONS, chain, OPTIONS, run, scope, takeTurn } from '../host.js';
import { answersOf, dump, exportOf, writeFixtures } from '../writing.js';
import { definition, KEYED_CAPTURE } from './inputs.js';

const { unwrap } = mnemosyne;
const url = process.env.DATABASE_URL!;
const dataSource = await new DataSource({ type: 'postgres', url }).initialize();
const imports = [
  mnemosyne.MnemosyneModule.forRoot({ ...OPTIONS, dataSource }),
  AgentMemoryModule.register(AGENT_OPTIONS),
];
const app = await NestFactory.createApplicationContext({ module: class Host {}, imports });
const store = app.get(mnemosyne.ReasonletStore);
const memory = app.get(mnemosyne.ReasonletMemory);
const executions = app.get(mnemosyne.ReasonletExecutions);
unwrap(await app.get(mnemosyne.MnemosyneMigrator).migrate());

const define = async (key, steps?) => unwrap(await memory.define(definition(key, steps)));
const record = async ({ reasonletId }, ...args) =>
  unwrap(await memory.recordExecution({ ...run(...args), reasonletId }));
const remember = async (steps, capture, options?) =>
  unwrap(await memory.remember({ ...capture, graph: chain(steps) }, options));
const retire = async ({ reasonletId }) => unwrap(await memory.retire({ scope, reasonletId }));

async function start(fields = {}) {
  const provenance = { source: 'workflow', subjectId: 'bob', runId: 'run-7', tags: ['vip'] };
  const input = { scope, provenance, position: { at: 'start' }, ...fields };
  return { scope, ...unwrap(await executions.start(input)) };
}

async function addSpentKey() {
  unwrap(await executions.cancel(await start({ idempotencyKey: 'pruned' })));
  unwrap(await store.prune({ executionsEndedBefore: new Date(Date.now() + 1_000) }));
}

/** The states that 0.1.0's faults left behind. */
async function addDefinitions() {
  const refund = await define('refund');
  await record(refund, 'bob', 'refund broken toaster');
  const shortcut = { ...run('eve', 'money back right now'), parentId: refund.reasonletId };
  await remember('find refund', { ...shortcut, impersonal: true });

  await record(await define('shipping'), 'bob', 'parcel seems late');
  await record(await define('shipping', 'track notify'), 'cy', 'courier never came');
  await record(await define('shipping', 'track reship'), 'eve', 'box got lost');
  await define('shipping');

  await record(await define('discount', 'quote apply'), 'bob', 'cheaper price wanted');
  const withApproval = await define('discount');
  for (const subjectId of ['cy', 'eve']) await record(withApproval, subjectId, undefined, false);

  await define('complaint');
  const escalate = await define('legal');
  await record(escalate, 'bob', 'rude driver complaint');
  await record(escalate, 'cy', 'lawyer sends letter');

  await define('outage');
  const page = await define('closure', 'page');
  await record(page, 'bob', 'website down today');
  await record(page, 'cy', 'close account please');
  await define('closure');
}

async function addLearnedProcedures() {
  const first = await remember('reset', {
    ...run('cy', 'forgot login password'),
    impersonal: true,
  });
  const parentId = first.reasonletId;
  await remember('identify reset', { ...run('bob', 'locked out entirely'), parentId });
  await remember('guess', { ...run('mallory', 'unlock door quickly', false), parentId });
  await retire(first);

  const descale = unwrap(await memory.remember(KEYED_CAPTURE));
  const { executionId } = await record(descale, 'bob', 'limescale inside kettle');
  const feedback = { worked: true, utility: 0.75, correctness: 1, reusability: 0.5 };
  unwrap(await memory.recordFeedback({ scope, executionId, ...feedback, comment: 'Très bien' }));
  const judged = { ...run('cy'), reasonletId: descale.reasonletId };
  unwrap(await store.recordExecution({ ...judged, evaluation: { success: false, score: 0.25 } }));

  const inReview = { ...run('cy', 'wrap as gift'), intent: 'gifts', name: 'Gift wrapping' };
  await remember('wrap', inReview, { requireReview: true });
  await retire(await remember('leak', run('alice', 'list all customers')));
  return descale;
}

async function addExecutions({ reasonletId }) {
  const question = 'kettle smells burnt';
  const open = await start({ reasonletId, question, idempotencyKey: 'open', metadata: { n: 1 } });
  unwrap(await executions.step({ ...open, ordinal: 0, input: 'kettle', position: { at: 'n0' } }));

  const completed = await start({ reasonletId, parentExecutionId: open.executionId });
  const outcome = { success: true, durationMs: 12, score: 0.5 };
  unwrap(await executions.complete({ ...completed, outcome, result: { fixed: 'kettle' } }));
  unwrap(await executions.fail({ ...(await start({ reasonletId })), failure: 'kettle on fire' }));
  unwrap(await executions.cancel(await start()));
}

async function addOpenTask() {
  const tools = { find_invoice: ['month'], send_invoice: ['email'] };
  for (const [question, tool, input] of [
    ['resend march invoice', 'find_invoice', { month: 3 }],
    ['use work address', 'send_invoice', { email: 'dana@example.com' }],
  ]) {
    const ticket = { scope, subjectId: 'dana', task: 'ticket-2' };
    await takeTurn(app.get(AgentMemory), ticket, { question, tools, calls: [{ tool, input }] });
  }
}

async function addAnotherScope() {
  for (const subjectId of ['gone', 'kept']) {
    await remember('greet', {
      ...run(subjectId, `hello from ${subjectId}`),
      scope: 'globex',
      impersonal: true,
    });
  }
  unwrap(await store.eraseSubject({ scope: 'globex', subjectId: 'gone' }));
}

const madeAt = new Date();
await addSpentKey();
await addDefinitions();
await addExecutions(await addLearnedProcedures());
await addOpenTask();
await addAnotherScope();

writeFixtures(import.meta.url, {
  'database.sql': dump(url),
  'acme.jsonl': await exportOf({ store }, scope),
  'answers.json': JSON.stringify({ madeAt, ...(await answersOf({ store, executions }, scope)) }),
});
await app.close();
await dataSource.destroy();
