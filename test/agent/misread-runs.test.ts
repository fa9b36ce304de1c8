import { describe, expect, it, jest } from '@jest/globals';
import { Command, MemorySaver } from '@langchain/langgraph';
import { stepCountIs, tool } from 'ai';
import {
  ClearToolUsesEdit,
  contextEditingMiddleware,
  createAgent,
  humanInTheLoopMiddleware,
  summarizationMiddleware,
} from 'langchain';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { memoryMiddleware, withMemory as withLangChainMemory } from 'nestjs-mnemosyne/langchain';
import * as z from 'zod';
import { newScope } from '../support/fixtures.js';
import { play, QUESTION, stepsOf, useReplicas } from './agent-app.js';
import {
  aiSdkModel,
  aiSdkTools,
  ENTRY_POINTS,
  langChainModel,
  langChainTools,
  responseMessagesOf,
  turn,
} from './mock-agents.js';
import { APIS, repliesOf, useProviders } from './mock-providers.js';

const boot = useReplicas();
const serve = useProviders();
const settings = { tools: aiSdkTools(), stopWhen: stepCountIs(9), onError: () => undefined };
const says = (content) => ({ messages: [{ role: 'user', content }] });
const INCOMPLETE = { status: 'skipped', reason: 'incomplete_history' };

/** `judged` gives the calls of the latest judged run: `a!` failed, and `a?` was refused. */
async function setUp() {
  const success = jest.fn(() => true);
  const { agent } = await boot({ success });
  const scope = newScope();
  const mark = ({ tool, failed, refused }) => tool + (refused ? '?' : failed ? '!' : '');
  async function capture(call) {
    const run = agent.run({ scope });
    await call(run);
    return run.captured;
  }
  function langChain(script, middleware) {
    const agent = createAgent({
      model: langChainModel(script).model,
      tools: langChainTools(),
      middleware: [middleware, memoryMiddleware()],
      checkpointer: new MemorySaver(),
    });
    const config = { configurable: { thread_id: 'one' }, recursionLimit: 50 };
    return (input) => capture((run) => withLangChainMemory(run).agent(agent).invoke(input, config));
  }
  return { capture, langChain, judged: () => success.mock.lastCall[0].calls.map(mark).join(' ') };
}

const STREAMING = {
  aiSdk: (run, model) =>
    withMemory(run)
      .streamText({ ...settings, model, prompt: QUESTION })
      .consumeStream(),
  async langChain(run, model) {
    const agent = createAgent({ model, tools: langChainTools(), middleware: [memoryMiddleware()] });
    const observed = withLangChainMemory(run).agent(agent);
    const stream = await observed.stream(says(QUESTION), { streamMode: 'messages' });
    // Some packages throw at a stream that breaks off.
    await stream.pipeTo(new WritableStream()).catch(() => undefined);
  },
};

describe.each(Object.entries(APIS).filter(([, api]) => api.events))("%s's stream", (_, api) => {
  it.each(Object.keys(STREAMING))(
    'is judged only if it is whole, through %s',
    async (framework) => {
      const { capture } = await setUp();
      async function stream(breaksOff) {
        const [call, answer] = repliesOf(api, ['find_order', undefined]);
        const { url } = await serve(api, [call, { ...answer, breaksOff }]);
        return capture((run) => STREAMING[framework](run, api[framework](url)));
      }
      expect(await stream(false)).toMatchObject({ status: 'stored', verdict: { success: true } });
      expect(await stream(true)).toEqual({ status: 'skipped', reason: 'error' });
    },
  );
});

describe('calls that share an id', () => {
  it('get their own results in the AI SDK, in whatever order they end', async () => {
    const { capture, judged } = await setUp();
    const { model } = aiSdkModel([
      [['slow', { orderId: 'late' }], ['slow', { orderId: 'bad' }], 'refund'],
      ['explode'],
      'Done.',
    ]);
    const { doStream } = model;
    model.doStream = async (options) => {
      const transform = (part, out) => out.enqueue({ ...part, toolCallId: 'call_0' });
      return {
        stream: (await doStream(options)).stream.pipeThrough(new TransformStream({ transform })),
      };
    };
    const slow = tool({
      inputSchema: z.object({ orderId: z.string() }),
      async execute({ orderId }) {
        if (orderId === 'bad') throw new Error('no such order');
        return new Promise((resolve) => setTimeout(resolve, 5, 'found'));
      },
    });
    const tools = { ...settings.tools, slow };
    await capture((run) =>
      withMemory(run)
        .streamText({ ...settings, tools, model, prompt: QUESTION })
        .consumeStream(),
    );
    expect(judged()).toBe('slow slow! refund explode!');
  });

  it.each(ENTRY_POINTS)('keep their results in the history, in %s', async (_, start) => {
    const { capture, judged } = await setUp();
    const calls = [
      ['complain', 'Error: no such order'],
      ['find_order', 'found'],
    ];
    const history = JSON.parse(
      JSON.stringify(turn(QUESTION, calls, 'Shall I?')).replace(/call-\d+/g, 'call_0'),
    );
    await capture((run) => start(run, [['refund'], 'Done.'], { history, question: 'yes' }).answer);
    expect(judged()).toBe('complain! find_order refund');
  });
});

describe('a call that a person denies', () => {
  it('is refused in the AI SDK', async () => {
    const { capture, judged } = await setUp();
    const { model } = aiSdkModel([['find_order'], ['refund'], ['annotate'], 'Noted.']);
    const tools = { ...settings.tools, refund: { ...settings.tools.refund, needsApproval: true } };
    const { messages } = says(QUESTION);
    const generate = async (run) => {
      const result = await withMemory(run).generateText({ ...settings, tools, model, messages });
      messages.push(...(await responseMessagesOf(result)));
    };
    await capture(generate);
    const { approvalId } = messages.at(-1).content.at(-1);
    const denial = { type: 'tool-approval-response', approvalId, approved: false, reason: 'No.' };
    messages.push({ role: 'tool', content: [denial] });
    await capture(generate);
    expect(judged()).toBe('find_order refund? annotate');
  });

  it('is refused in LangChain', async () => {
    const { langChain, judged } = await setUp();
    const approvals = humanInTheLoopMiddleware({ interruptOn: { refund: true } });
    const invoke = langChain([['find_order'], ['refund'], ['annotate'], 'Noted.'], approvals);
    await invoke(says(QUESTION));
    await invoke(new Command({ resume: { decisions: [{ type: 'reject', message: 'No.' }] } }));
    expect(judged()).toBe('find_order refund? annotate');
  });
});

it('finds the error of a call that a person has edited in LangChain', async () => {
  const { langChain, judged } = await setUp();
  const options = { interruptOn: { decline: true }, interruptMode: 'per_call' };
  const invoke = langChain(
    [['decline'], ['annotate'], 'Noted.'],
    humanInTheLoopMiddleware(options),
  );
  await invoke(says(QUESTION));
  const edited_action = { name: 'decline', args: { orderId: 'B-2002' } };
  await invoke(new Command({ resume: { type: 'edit', edited_action } }));
  expect(judged()).toBe('decline! annotate');
});

describe('a history that is shortened', () => {
  const WORK = [['explode'], ['find_order'], ['check_policy'], ['refund'], 'Done.'];
  const clearing = (messages) =>
    contextEditingMiddleware({
      edits: [new ClearToolUsesEdit({ trigger: { tokens: 1 }, keep: { messages } })],
    });
  const summarising = () =>
    summarizationMiddleware({
      model: langChainModel(Array(9).fill('They talked.')).model,
      trigger: { messages: 4 },
      keep: { messages: 2 },
    });

  it.each([
    ['summarised', summarising],
    ['cleared of old results', () => clearing(1)],
  ])('costs a turn no step if it is %s on the way', async (_, middleware) => {
    const { langChain, judged } = await setUp();
    await langChain(WORK, middleware())(says(QUESTION));
    expect(judged()).toBe('explode! find_order check_policy refund');
  });

  it('teaches nothing if a result is cleared before it could be read', async () => {
    const { langChain } = await setUp();
    const invoke = langChain([['explode', 'find_order'], 'Done.'], clearing(1));
    expect(await invoke(says(QUESTION))).toEqual(INCOMPLETE);
  });

  it('teaches no procedure whose start was summarised, but the next request', async () => {
    const { langChain, judged } = await setUp();
    const script = [
      ['find_order'],
      ['check_policy'],
      'Shall I?',
      ['refund'],
      'Done.',
      ['annotate'],
      'Noted.',
    ];
    const invoke = langChain(script, summarising());
    await invoke(says(QUESTION));
    expect(await invoke(says('Yes, refund the kettle'))).toEqual(INCOMPLETE);
    expect(await invoke(says('add a note to my file'))).toMatchObject({ status: 'stored' });
    expect(judged()).toBe('annotate');
  });

  it.each(ENTRY_POINTS)('teaches no procedure whose start was cut off, in %s', async (_, start) => {
    const { capture } = await setUp();
    const history = turn(QUESTION, [['check_policy', 'allowed']], 'Shall I?').slice(2);
    const options = { history, question: 'Yes, refund the kettle' };
    expect(await capture((run) => start(run, [['refund'], 'Done.'], options).answer)).toEqual(
      INCOMPLETE,
    );
  });

  it("costs a turn no step if the host's prepareStep trims it", async () => {
    const { capture, judged } = await setUp();
    const prepareStep = ({ messages }) => ({ messages: messages.slice(-2) });
    const call = { ...settings, model: aiSdkModel(WORK).model, prepareStep, prompt: QUESTION };
    await capture((run) => withMemory(run).generateText(call));
    expect(judged()).toBe('explode! find_order check_policy refund');
  });
});

it.each([
  ['Yes, refund the kettle', INCOMPLETE],
  ['Sí. Reembolsa la tetera', INCOMPLETE],
  ['Hi, refund the kettle', { status: 'stored' }],
  ['No kettle has arrived', { status: 'stored' }],
])('tells from an opening "%s" whether the history was trimmed', async (question, report) => {
  const [app, scope] = [await boot(), newScope()];
  expect(await play(app, { scope }, ['refund'], { question })).toMatchObject(report);

  const history = [{ question, steps: stepsOf('check_policy') }];
  const next = (question) => play(app, { scope }, ['refund'], { question, history });
  expect(await next('Yes, go ahead with it')).toMatchObject(report);
  expect(await next('I have another refund to make')).toMatchObject({ status: 'stored' });
});
