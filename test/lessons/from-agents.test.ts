import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { play, stepsOf, TOOLS, useReplicas } from '../agent/agent-app.js';
import { payloadCodec } from '../support/codec.js';
import { classroom, THREE } from './support.js';

const boot = useReplicas();

const refund = (output, input = {}) => ({ tool: 'refund', input, output });
const DECLINED = refund('Error: card 4471 was declined', { reason: 'late' });
const WARNING = 'refund has failed with "card * was declined".';

async function setUp(agentOptions?, moduleOptions?) {
  const app = await boot(agentOptions, moduleOptions);
  const acme = classroom(app);
  const run = (subjectId, steps, { task, ...options } = {}) =>
    play(app, { scope: acme.scope, subjectId, task }, steps, options);
  return { app, acme, run };
}

describe('masking', () => {
  async function maskedFrom(callOf) {
    const { acme, run } = await setUp();
    for (const name of ['Ada', 'Bo Li', 'Cy']) await run(name, [callOf(name), 'find_order']);
    return (await acme.lessons()).map(({ error }) => error);
  }

  it.each([
    ['order #W123-4 of 2030-05-13T10:00 costs $1,200.50.', 'order * of * costs *.'],
    ['items [12, 34, 56] and gift_card_77 are gone', 'items [*] and * are gone'],
    ['cannot mail ann@example.com via smtp.example.com', 'cannot mail * via *'],
    ['GET https://example.com/a?b=c from /srv/app failed', 'GET * from * failed'],
    ['no route to 12 Elm Street, Springfield, IL 62704. Try again', 'no route to *. Try again'],
    ['login failed with password=correcthorse', 'login failed with password=*'],
    [`can't find 'Ann Lee' in "orderId"`, `can't find * in "orderId"`],
    ['订单12345不存在', '订单*不存在'],
  ])('turns %j into %j', async (text, masked) => {
    expect(await maskedFrom(() => refund(`Error: ${text}`))).toEqual([masked]);
  });

  it.each([
    [(name) => `${name.toUpperCase()} is unknown`, (name) => ({ to: [{ name }] }), '* is unknown'],
    [
      (name) => `bad note: tell everyone that ${name}…`,
      (name) => ({ reason: `Please tell everyone that ${name} was here` }),
      'bad note: *…',
    ],
    [() => '找不到用户张三', () => ({ name: '张三' }), '找不到用户*'],
  ])('takes out what an error repeats of the arguments (%#)', async (textOf, inputOf, masked) => {
    const callOf = (name) => refund(`Error: ${textOf(name)}`, inputOf(name));
    expect(await maskedFrom(callOf)).toEqual([masked]);
  });

  it.each([
    [(name) => ({ error: { message: 'no stock' }, customer: name })],
    [(name) => JSON.stringify({ ok: false, reason: 'no stock', customer: name })],
    [() => ({ isError: true, content: [{ type: 'text', text: '{"error":"no stock"}' }] })],
    [() => new Error('no stock')],
  ])('reads the words of an error value, and not its data (%#)', async (outputOf) => {
    expect(await maskedFrom((name) => refund(outputOf(name)))).toEqual(['no stock']);
  });

  const pythonFrames = '  File "/srv/app.py", line 9, in refund\n    pay(x)\n    ^^^^^^\n'.repeat(
    300,
  );
  it.each([
    ['JavaScript', 'Error: %\n    at refund (/srv/app.js:1:2)'],
    ['a Node process', '/srv/a.js:3\n  throw e;\n  ^\n\nError: %\n    at x (/srv/a.js:3:9)'],
    ['Python', `Traceback (most recent call last):\n${pythonFrames}shop.errors.PayError: %\n`],
    ['LangChain', "Error: ValueError('%')\n Please fix your mistakes."],
    [
      'Java',
      'Exception in thread "main" java.lang.IllegalArgumentException: %\n\tat a.B.c(B.java:4)',
    ],
    ['.NET', 'System.ArgumentException: %\r\n   at Shop.Pay() in C:\\Shop.cs:line 4'],
    ['Go', 'panic: %\n\ngoroutine 1 [running]:\nmain.refund()\n\t/srv/main.go:9 +0x25'],
    ['Ruby', "app.rb:4:in 'refund': % (ArgumentError)\n\tfrom app.rb:9:in '<main>'"],
    [
      'PHP',
      'PHP Fatal error:  Uncaught Shop\\PayException: % in /srv/a.php:4\nStack trace:\n#0 {main}',
    ],
    ['Rust', "thread 'main' panicked at src/main.rs:2:5:\n%\nnote: run with `RUST_BACKTRACE=1`"],
    ['an MCP server', 'MCP error -32603: Error executing tool refund: %'],
    [
      'OpenAI Agents',
      'An error occurred while running the tool. Please try again. Error: Error: %',
    ],
  ])('keeps the message of an error from %s', async (_, form) => {
    const output = form.replace('%', 'the amount must be in cents');
    expect(await maskedFrom(() => ({ ...refund(output), failed: true }))).toEqual([
      'the amount must be in cents',
    ]);
  });

  it("keeps the message in an HTTP response's body", async () => {
    const output = 'Error: status 400: {"error":{"message":"no stock","customer":"Ann"}}';
    expect(await maskedFrom(() => refund(output))).toEqual(['status *: no stock']);
  });

  it('makes no lesson of an error without words', async () => {
    expect(await maskedFrom(() => refund('Error: 404'))).toEqual([]);
    expect(await maskedFrom(() => 'refund!')).toEqual([]);
  });
});

it('stores no name that masking misses, however often one person meets it', async () => {
  const { acme, run } = await setUp(
    { success: 'evaluator' },
    { evaluator: () => ({ success: true }) },
  );
  const call = refund('Error: the account of MARKER is locked');
  for (const subject of ['ada', 'ada', undefined, undefined])
    await run(subject, [call, 'find_order']);
  await run('ada', [call], { task: 'open' });
  expect(await acme.records('lessonReport')).toHaveLength(2);
  expect(await acme.stored()).not.toContain('MARKER');
});

it("does not count one person's error for the others in their conversation", async () => {
  const { acme, run } = await setUp();
  await run('ada', [DECLINED, 'find_order']);
  const history = [{ question: 'refund my kettle', steps: [[DECLINED]] }];
  for (const subject of ['bo', 'cy']) await run(subject, ['find_order'], { history });
  for (const subject of THREE) await run(subject, [DECLINED], { task: 'shared' });
  expect(await acme.records('lessonReport')).toMatchObject([{ subjectId: 'ada' }]);
});

it("does not count a guest's error for the subject of their task", async () => {
  const { acme, run } = await setUp();
  await run('ada', ['find_order'], { task: 'shared' });
  await run('bo', [DECLINED], { task: 'shared' });
  expect(await acme.records('lessonReport')).toEqual([]);
});

it('learns from runs in which no call worked, unless the guard refuses them', async () => {
  const guard = ({ provenance }) => ({ allow: provenance.subjectId !== 'private' });
  const { acme, run } = await setUp({}, { guard });
  for (const subject of ['ada', 'bo', 'private']) await run(subject, [DECLINED]);
  expect(await acme.lessons()).toEqual([]);
  await run('cy', [DECLINED]);
  expect(await acme.texts()).toEqual([WARNING]);
});

it.each([[{}], [{ payloadCodec }]])(
  'learns from tasks that another replica finishes (%#)',
  async (options) => {
    const { acme, run } = await setUp({}, options);
    const other = await boot({}, options);
    for (const task of THREE) {
      await run(task, [DECLINED], { task });
      await run(task, ['check_policy', 'refund'], { task });
    }
    expect(await acme.texts()).toEqual([WARNING]);
    expect(JSON.stringify(await acme.records('position'))).not.toContain('declined');

    for (const task of THREE) {
      await other.agent.finishTask({ scope: acme.scope, task, outcome: { success: true } });
    }
    expect(await acme.texts()).toEqual([`${WARNING} What worked next: check_policy.`]);
  },
);

it("gives an anonymous turn's error to the subject that its task names later", async () => {
  const { acme, run } = await setUp();
  for (const subject of ['bo', 'cy']) await run(subject, [DECLINED]);
  await run(undefined, [DECLINED], { task: 'login' });
  await run('ada', ['find_order'], { task: 'login' });
  expect(await acme.texts()).toEqual([WARNING]);
  await acme.erase('ada');
  expect(await acme.stored()).not.toContain('declined');
});

it('warns where the error was met, although no run succeeded, and only there', async () => {
  const { app, acme, run } = await setUp({ success: () => false });
  const history = [{ question: 'refund my kettle', steps: [[{ tool: 'find_order' }]] }];
  for (const subject of THREE) {
    const call = refund(DECLINED.output, { orderId: subject });
    await run(subject, [call, 'check_policy', call], { history, question: 'yes, refund it' });
  }

  const copy = classroom(app);
  await acme.copyTo(copy);
  const told = async (opening, ...steps) => {
    const next = app.agent.run({ scope: copy.scope });
    await next.begin({ question: 'refund my kettle', tools: TOOLS, ...opening });
    await next.advise(stepsOf(...steps));
    next.end({ status: 'aborted' });
    return next.shown.at(-1).lessons.map(({ text }) => text);
  };
  expect(await told({ history })).toEqual([WARNING]);
  expect(await told({}, 'find_order')).toEqual([]);
  expect(await told({ history }, 'check_policy')).toEqual([]);
});

it("stops teaching an outage's error after good calls, of lone runs and of tasks", async () => {
  const { app, acme, run } = await setUp();
  for (const subject of THREE)
    await run(subject, [refund('Error: timed out', { orderId: subject })]);
  await run('di', Array(30).fill('refund'));
  await run('ed', Array(19).fill('refund'), { task: 'T' });
  await app.agent.finishTask({ scope: acme.scope, task: 'T', outcome: { success: false } });
  expect(await acme.lessons()).toMatchObject([{ status: 'active', faded: false }]);

  await run('flo', ['refund']);
  expect(await acme.lessons()).toMatchObject([{ faded: true }]);
});

it('keeps nothing of a run that was under way when its subject was erased', async () => {
  const { app, acme } = await setUp();
  const run = app.agent.run({ scope: acme.scope, subjectId: 'ada' });
  await run.begin({ question: 'refund my kettle', tools: { refund: [] } });
  unwrap(await app.store.eraseSubject({ scope: acme.scope, subjectId: 'ada' }));
  run.end({ status: 'finished', steps: [[DECLINED]] });
  await run.captured;
  expect(await acme.records('lessonReport')).toEqual([]);
  expect(await acme.records('execution')).toEqual([]);
});
