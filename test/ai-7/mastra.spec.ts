import { describe, expect, it, jest } from '@jest/globals';
import { Agent } from '@mastra/core/agent';
import { Mastra } from '@mastra/core/mastra';
import { InMemoryStore } from '@mastra/core/storage';
import { createTool } from '@mastra/core/tools';
import { Memory } from '@mastra/memory';
import { hasToolCall } from 'ai';
import { unwrap } from 'nestjs-mnemosyne';
import { withMemory } from 'nestjs-mnemosyne/mastra';
import { gate, play, proceduresIn, QUESTION, useReplicas } from '../agent/agent-app.js';
import { describeContract, LOOK_UP, teachLookUp } from '../agent/contract.js';
import { aiSdkModel, definitions, toAiSdkMessages } from '../agent/mock-agents.js';
import { APIS, repliesOf, useProviders } from '../agent/mock-providers.js';
import { expireLimit } from '../rules/frameworks-app.js';
import { newScope } from '../support/fixtures.js';

process.env.MASTRA_TELEMETRY_DISABLED = '1';
const boot = useReplicas();
const serve = useProviders();

/** `tools` has further options by the tool's name. */
function support(script, { without = [], tools: more = {}, ...config } = {}) {
  const { model, prompts } = aiSdkModel(script);
  const tools = definitions(without).map(([id, inputSchema, execute]) => [
    id,
    createTool({ id, description: id, inputSchema, execute, ...more[id] }),
  ]);
  const agent = new Agent({
    ...{ id: 'support', name: 'support', instructions: '', model, maxRetries: 0 },
    ...{ tools: Object.fromEntries(tools), ...config },
  });
  new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
  return { agent, prompts };
}

async function read(stream) {
  for await (const chunk of (await stream).fullStream) {
    if (chunk.type === 'error') throw chunk.payload.error;
  }
  return (await stream).getFullOutput();
}

const WAYS = Object.entries({
  generate: {
    call: (agent, ...values) => agent.generate(...values),
    decide: (agent, decision, options) => agent[`${decision}ToolCallGenerate`](options),
  },
  stream: {
    call: (agent, ...values) => read(agent.stream(...values)),
    decide: (agent, decision, options) => read(agent[`${decision}ToolCall`](options)),
  },
});

describeContract(
  WAYS.map(([name, { call }]) => [
    name,
    (run, script, { question = QUESTION, history = [], maxSteps = 10, signal, without } = {}) => {
      const { agent, prompts } = support(script, { without });
      const messages = [...toAiSdkMessages(history), { role: 'user', content: question }];
      const result = call(withMemory(run).agent(agent), messages, {
        maxSteps,
        abortSignal: signal,
      });
      return { prompts, answer: result.then(({ text }) => text) };
    },
  ]),
  boot,
);

describe.each(WAYS)('an agent under %s', (_, { call, decide }) => {
  async function setUp(options?) {
    const [app, scope] = [await boot(options), newScope()];
    async function observe(agent, use) {
      const run = app.agent.run({ scope });
      return { ...(await use(withMemory(run).agent(agent))), report: await run.captured };
    }
    const ask = (agent, input = QUESTION, options?) =>
      observe(agent, (it) => call(it, input, options));
    const teach = (...steps) => play(app, { scope }, steps);
    const addCheck = async () =>
      unwrap(await app.memory.addCheck({ scope, tool: 'refund', needs: 'check_policy' }));
    return { app, scope, observe, ask, teach, addCheck, learned: () => proceduresIn(app, scope) };
  }

  it.each([
    [4, 'Stop, and tell the user'],
    [5, 'make the same call again'],
  ])('knows whether a thread of %i turns may have lost a step', async (turns, text) => {
    const { ask, addCheck } = await setUp();
    await addCheck();
    const script = [...Array(turns).fill('Well?'), ['refund'], ['refund'], 'Done.'];
    const memory = new Memory({ storage: new InMemoryStore() });
    const { agent, prompts } = support(script, { memory });
    for (let turn = 0; turn <= turns; turn++) {
      await ask(agent, QUESTION, { memory: { thread: 'T-3', resource: 'ann' } });
    }
    expect(prompts.at(-1)).toContain(text);
  });

  it("reads a thread, stores its text there only sealed, and keeps each request's beginning", async () => {
    const { ask, teach, learned } = await setUp();
    await teach('find_order', 'check_policy', 'refund');
    const memory = new Memory({ storage: new InMemoryStore() });
    const script = [['find_order'], ['check_policy'], 'Shall I?', ['refund'], 'Done.'];
    const { agent, prompts } = support(script, { memory });
    const thread = { memory: { thread: 'T-1', resource: 'ann' } };
    await ask(agent, QUESTION, thread);
    await ask(agent, 'yes please', thread);

    const texts = prompts.map((prompt) => prompt.match(/<memory>.*?<\/memory>/g));
    expect(texts[2].length).toBeGreaterThan(1);
    expect(texts[4].slice(0, texts[2].length)).toEqual(texts[2]);
    const stored = JSON.stringify((await memory.recall({ threadId: 'T-1' })).messages);
    expect([stored.includes('Done.'), stored.includes('<memory>')]).toEqual([true, false]);
    expect(await learned()).toContainEqual({
      ...{ tools: 'find_order check_policy refund', runs: 2, successes: 2 },
    });
  });

  it("keeps the agent's default options, its hooks, and the model and tools of its prepareStep", async () => {
    const { ask, teach, addCheck } = await setUp();
    await Promise.all([teach('find_order'), addCheck()]);
    const { model, prompts } = aiSdkModel([['refund'], ['find_order'], 'Never.']);
    const prepareStep = () => ({ model, activeTools: ['refund', 'find_order'] });
    const afterToolCall = jest.fn();
    const defaultOptions = { maxSteps: 2, prepareStep };
    const { agent } = support([], { defaultOptions, hooks: { afterToolCall } });
    const { report } = await ask(agent);

    expect(prompts.map((it) => it.includes('<memory>'))).toEqual([true, true]);
    expect(afterToolCall.mock.calls.map(([{ output }]) => output)).toEqual(['refunded', 'found']);
    expect(report).toMatchObject({ verdict: { success: false } });
  });

  it.each([
    ['approve', 'check_policy refund'],
    ['decline', 'check_policy'],
  ])(
    'holds before an approval, and after %s learns the calls that ran',
    async (decision, tools) => {
      const { app, scope, observe, ask, addCheck, learned } = await setUp();
      await addCheck();
      const script = [['refund'], ['check_policy'], ['refund'], 'Done.'];
      const beforeApproval = jest.fn();
      const refund = { requireApproval: true, beforeApproval };
      const { agent, prompts } = support(script, { tools: { refund } });
      const { runId, report } = await ask(agent);
      expect([prompts.length, report.reason]).toEqual([3, 'paused']);
      expect(beforeApproval).toHaveBeenCalledTimes(1);

      const { text } = await observe(agent, (it) => decide(it, decision, { runId }));
      expect(text).toBe('Done.');
      expect(await learned()).toEqual([{ tools, runs: 1, successes: 1 }]);
      expect(unwrap(await app.store.listLessons({ scope })).items).toEqual([]);
    },
  );

  it.each([false, true])(
    'stops at a tool once it has run, and not when it is held (approval: %s)',
    async (requireApproval) => {
      const { observe, ask, addCheck, learned } = await setUp();
      await addCheck();
      const { agent } = support([['refund'], ['check_policy'], ['refund']], {
        defaultOptions: { stopWhen: hasToolCall('refund') },
        tools: { refund: { requireApproval } },
      });
      const { runId } = await ask(agent);
      if (requireApproval) await observe(agent, (it) => decide(it, 'approve', { runId }));
      expect(await learned()).toEqual([{ tools: 'check_policy refund', runs: 1, successes: 1 }]);
    },
  );

  it("keeps Mastra's default limit of five steps", async () => {
    const { agent, prompts } = support(Array(9).fill(['find_order']));
    const { report } = await (await setUp()).ask(agent);
    expect([prompts.length, report.verdict.success]).toEqual([5, false]);
  });

  it('waits for a tool that the client runs', async () => {
    const { agent } = support([['find_order'], ['refund']], {
      tools: { refund: { execute: undefined } },
    });
    expect((await (await setUp()).ask(agent)).report).toEqual({
      status: 'skipped',
      reason: 'paused',
    });
  });

  it('records nothing of a run that a processor stops', async () => {
    const processInputStep = ({ stepNumber, abort }) => (stepNumber > 0 ? abort('no') : {});
    const inputProcessors = [{ id: 'guard', processInputStep }];
    const { agent } = support([['find_order'], 'Done.'], { inputProcessors });
    expect((await (await setUp()).ask(agent)).report).toEqual({
      status: 'skipped',
      reason: 'error',
    });
  });

  it.each(['messages', 'parts'])(
    'learns the calls in %s that a processor has trimmed',
    async (unit) => {
      const { ask, learned } = await setUp();
      const processInputStep = ({ stepNumber, messages, rotateResponseMessageId }) => {
        if (unit === 'messages') rotateResponseMessageId();
        if (stepNumber < 2) return {};
        if (unit === 'parts') messages.at(-1).content.parts.splice(0, 2);
        return { messages: [messages[0], messages.at(-1)] };
      };
      const script = [['find_order'], ['check_policy'], ['refund'], 'Done.'];
      const { agent, prompts } = support(script, {
        inputProcessors: [{ id: 'trim', processInputStep }],
      });
      await ask(agent);
      expect(prompts[3]).not.toContain('find_order');
      expect(await learned()).toMatchObject([{ tools: 'find_order check_policy refund' }]);
    },
  );

  it('begins a new turn when the user writes to the running agent', async () => {
    const success = jest.fn(() => true);
    const { ask } = await setUp({ success });
    const write = () => agent.sendMessage('now refund it', { resourceId: 'ann', threadId: 'T-2' });
    const { agent, prompts } = support([['find_order'], ['refund'], 'Done.'], {
      memory: new Memory({ storage: new InMemoryStore() }),
      tools: { find_order: { execute: async () => (await write().accepted, 'found') } },
    });
    await ask(agent, 'where is my kettle', { memory: { thread: 'T-2', resource: 'ann' } });
    expect(prompts[1]).toContain('now refund it');
    const judged = success.mock.calls.map(([{ question, answer }]) => [question, answer]);
    expect(judged).toEqual([[expect.stringMatching(/^now refund it/), 'Done.']]);
  });

  async function withLookUps() {
    const world = await setUp({ prefetch: ['find_order'] });
    await teachLookUp(world.app, world.scope);
    return world;
  }

  it("hides a look-up from the host's step hooks, which cannot go beyond its maxSteps", async () => {
    const { ask } = await withLookUps();
    const { agent, prompts } = support(Array(5).fill(['refund']));
    const [prepareStep, onIterationComplete] = [jest.fn(), jest.fn(() => ({ continue: true }))];
    await ask(agent, LOOK_UP, { maxSteps: 2, prepareStep, onIterationComplete });
    expect([prompts.length, prompts[0]]).toEqual([2, expect.stringContaining('found')]);
    expect(prepareStep.mock.calls.map(([{ stepNumber }]) => stepNumber)).toEqual([0, 0, 1]);
    expect(onIterationComplete.mock.calls).toMatchObject([
      [{ iteration: 1, maxIterations: 2 }],
      [{ iteration: 2, maxIterations: 2 }],
    ]);
  });

  it.each([
    ['its tool needs approval', { requireApproval: () => true }, {}],
    ['every tool needs approval', {}, { requireToolApproval: true }],
    ['its tool is not active', {}, { activeTools: ['refund'] }],
    ['the choice of tools is forced', {}, { toolChoice: 'none' }],
    ['the provider keeps the history', {}, { providerOptions: { openai: { conversation: 'c' } } }],
  ])('makes no look-up if %s', async (_, find_order, options) => {
    const { agent, prompts } = support(['Sorry.'], { tools: { find_order } });
    await (await withLookUps()).ask(agent, LOOK_UP, options);
    expect(prompts.map((prompt) => JSON.parse(prompt).length)).toEqual([1]);
  });

  it('gives up on a look-up that hangs, and aborts it', async () => {
    const [{ ask }, started] = [await withLookUps(), gate()];
    const execute = (_, { abortSignal }) => new Promise(() => started.open(abortSignal));
    expireLimit(jest, started.opened);
    const { text } = await ask(
      support(['Sorry.'], { tools: { find_order: { execute } } }).agent,
      LOOK_UP,
    );
    expect([text, (await started.opened).aborted]).toEqual(['Sorry.', true]);
  });

  const models = {
    "a provider's package": (url) => APIS['OpenAI chat'].aiSdk(url),
    "Mastra's router": (url) => ({ id: 'mock/model', url, apiKey: 'none' }),
  };
  it.each(Object.keys(models))('prefetches and advises through %s', async (kind) => {
    const { app, scope, ask, learned } = await withLookUps();
    unwrap(await app.store.addLesson({ scope, text: 'Be kind' }));
    const api = APIS['OpenAI chat'];
    const { url, bodies } = await serve(api, repliesOf(api, ['refund', undefined]));
    const { report } = await ask(support([], { model: models[kind](url) }).agent, LOOK_UP);

    const [first, second] = bodies.map(({ messages }) => messages);
    expect(first.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
    expect(JSON.stringify(first[0])).toContain('Be kind');
    expect(second.slice(0, 3)).toEqual(first);
    expect(JSON.stringify(bodies)).not.toContain('mnemosyne');
    expect(await learned()).toContainEqual({ tools: 'find_order refund', runs: 1, successes: 1 });
    const { record } = unwrap(await app.executions.get({ scope, executionId: report.executionId }));
    expect(record).toMatchObject({ modelCalls: 2, tokens: 4 });
  });
});

it('records nothing of a stream that breaks off', async () => {
  const run = (await boot()).agent.run({ scope: newScope() });
  const api = APIS['OpenAI chat'];
  const [call, answer] = repliesOf(api, ['refund', undefined]);
  const { url } = await serve(api, [call, { ...answer, breaksOff: true }]);
  const { agent } = support([], { model: api.aiSdk(url) });
  await (await withMemory(run).agent(agent).stream(QUESTION, { maxSteps: 2 })).consumeStream();
  expect(await run.captured).toEqual({ status: 'skipped', reason: 'error' });
});

it('learns a stream that its reader leaves, since Mastra runs it to its end', async () => {
  const run = (await boot()).agent.run({ scope: newScope() });
  const { agent } = support([['find_order'], ['refund'], 'Done.']);
  for await (const _ of (await withMemory(run).agent(agent).stream(QUESTION)).fullStream) break;
  expect(await run.captured).toMatchObject({ status: 'stored', verdict: { success: true } });
});
