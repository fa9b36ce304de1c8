import { describe, expect, it, jest } from '@jest/globals';
import { Agent, MemorySession, Runner, RunState, setTracingDisabled } from '@openai/agents';
import { handoff, OpenAIProvider, tool, Usage } from '@openai/agents';
import { unwrap } from 'nestjs-mnemosyne';
import { withMemory } from 'nestjs-mnemosyne/openai-agents';
import * as z from 'zod';
import { gate, play, proceduresIn, QUESTION, useReplicas } from '../agent/agent-app.js';
import { describeContract, LOOK_UP, teachLookUp } from '../agent/contract.js';
import { definitions, nextReply } from '../agent/mock-agents.js';
import { APIS, repliesOf, useProviders } from '../agent/mock-providers.js';
import { expireLimit } from '../rules/frameworks-app.js';
import { newScope } from '../support/fixtures.js';

setTracingDisabled(true);
const boot = useReplicas();
const serve = useProviders();

const said = (text) => ({
  ...{ type: 'message', role: 'assistant', status: 'completed' },
  content: [{ type: 'output_text', text }],
});
const called = (callId, name, text) => ({ type: 'function_call', callId, name, arguments: text });

function scriptedModel(script, before = () => []) {
  const entries = [...script];
  const [prompts, requests] = [[], []];
  function respond(request) {
    requests.push(request);
    const id = `response-${prompts.push(JSON.stringify(request.input))}`;
    const { text, calls } = nextReply(entries.shift());
    const items = calls.map(({ id, name, args }) => called(id, name, JSON.stringify(args)));
    const usage = new Usage({ inputTokens: 1, outputTokens: 1, totalTokens: 2 });
    return { id, responseId: id, usage, output: [...before(), ...(text ? [said(text)] : items)] };
  }
  const model = {
    getResponse: async (request) => respond(request),
    async *getStreamedResponse(request) {
      yield { type: 'response_done', response: respond(request) };
    },
  };
  return { model, prompts, requests };
}

/** `more` has further options by the tool's name. */
const toolsOf = (without = [], more = {}) =>
  definitions(without).map(([name, schema, execute]) => {
    // The SDK takes a zod schema only in strict mode, which has no free-form map.
    const loose = name === 'annotate' && {
      parameters: { ...z.toJSONSchema(schema) },
      strict: false,
    };
    return tool({ name, description: name, parameters: schema, execute, ...loose, ...more[name] });
  });

function toItems({ role, content, tool_calls, tool_call_id: callId, name }) {
  if (tool_calls)
    return tool_calls.map(({ id, function: it }) => called(id, it.name, it.arguments));
  if (role === 'assistant') return said(content);
  if (role === 'user') return { role, content };
  const output = { type: 'text', text: content };
  return { type: 'function_call_result', callId, name, status: 'completed', output };
}

async function streamed(runner, agent, input, options) {
  const result = await runner.run(agent, input, { ...options, stream: true });
  for await (const _ of result);
  await result.completed;
  return result;
}
const whole = (runner, ...values) => runner.run(...values);
const WAYS = Object.entries({ whole, streamed });

describeContract(
  WAYS.map(([name, call]) => [
    name,
    (run, script, { question = QUESTION, history = [], maxSteps, signal, without } = {}) => {
      const { model, prompts } = scriptedModel(script);
      const agent = new Agent({ name: 'support', tools: toolsOf(without), model: 'scripted' });
      const runner = new Runner({ modelProvider: { getModel: () => model } });
      const input = [...history, { role: 'user', content: question }].flatMap(toItems);
      const options = { signal, maxTurns: maxSteps, toolNotFoundBehavior: 'return_error_to_model' };
      const result = call(withMemory(run).runner(runner), agent, input, options);
      return { prompts, answer: result.then((it) => (it.cancelled ? '' : it.finalOutput)) };
    },
  ]),
  boot,
);

describe.each(WAYS)('a %s run', (_, call) => {
  async function setUp(options?) {
    const [app, scope] = [await boot(options), newScope()];
    async function ask(agent, input = QUESTION, options = {}, runner = new Runner()) {
      const run = app.agent.run({ scope });
      const result = await call(withMemory(run).runner(runner), agent, input, options);
      return Object.assign(result, { report: await run.captured });
    }
    const teach = (...steps) => play(app, { scope }, steps);
    const addCheck = async () =>
      unwrap(await app.memory.addCheck({ scope, tool: 'refund', needs: 'check_policy' }));
    return { app, scope, ask, teach, addCheck, learned: () => proceduresIn(app, scope) };
  }

  function support(script, { tools, before, ...config } = {}) {
    const { model, ...seen } = scriptedModel(script, before);
    const agent = new Agent({ name: 'support', model, tools: toolsOf([], tools), ...config });
    return { agent, model, ...seen };
  }

  it('follows a handoff with advice and checks, and leaves the agents and listeners as they are', async () => {
    const { ask, addCheck, learned } = await setUp();
    await addCheck();
    const script = [['refund'], ['check_policy'], ['refund'], 'Done.'];
    const billing = support([...script, ...script], { name: 'billing' });
    const transfer = [['transfer_to_billing', {}]];
    const { model, prompts } = scriptedModel([transfer, transfer]);
    const inputFilter = (data) => ({ ...data, preHandoffItems: [], newItems: [] });
    const handoffs = [handoff(billing.agent, { inputFilter })];
    const triage = new Agent({ name: 'triage', model, handoffs });
    const [runner, started] = [new Runner(), []];
    runner.on('agent_start', (_, agent) => started.push(agent));

    const { lastAgent } = await ask(triage, QUESTION, {}, runner);
    expect(lastAgent).toBe(billing.agent);
    expect(started.map((agent) => [triage, billing.agent].indexOf(agent))).toEqual([0, 1]);
    expect(billing.agent.model).toBe(billing.model);
    expect(billing.prompts[1]).toContain('was not run');
    expect(await learned()).toMatchObject([{ tools: 'transfer_to_billing check_policy refund' }]);

    await ask(triage);
    expect(prompts[1]).toMatch(/<memory>.*transfer_to_billing/);
  });

  it('keeps apart the tenants of one agent, and a call without memory', async () => {
    const [first, second] = [await setUp(), await setUp()];
    await Promise.all([first.teach('find_order'), second.teach('check_policy')]);
    const { agent, prompts } = support(['One.', 'Two.', 'Three.']);
    const ask = (mark, tenant) => tenant.ask(agent, [{ role: 'user', content: QUESTION + mark }]);
    await Promise.all([ask('.', first), ask('!', second), call(new Runner(), agent, '?', {})]);
    const told = prompts.map((it) => [
      /kettle.|\?/.exec(it)[0],
      /find_order|check_policy/.exec(it)?.[0],
    ]);
    expect(Object.fromEntries(told)).toEqual({
      'kettle.': 'find_order',
      'kettle!': 'check_policy',
    });
  });

  it("reads a session and the host's filter, and saves none of its text in the session", async () => {
    const { ask, teach, learned } = await setUp();
    await teach('find_order', 'refund');
    const { agent, prompts } = support([['find_order'], 'Shall I?', ['refund'], 'Done.']);
    const session = new MemorySession();
    const callModelInputFilter = ({ modelData }) => ({ input: modelData.input.slice(-3) });
    await ask(agent, QUESTION, { session });
    await ask(agent, 'yes please', { session, callModelInputFilter });

    expect(prompts[0]).toContain('<memory>');
    expect(prompts[3]).not.toContain(QUESTION);
    expect(JSON.stringify(await session.getItems())).not.toMatch(/<memory>|mnemosyne/);
    expect(await learned()).toContainEqual({ tools: 'find_order refund', runs: 2, successes: 2 });
  });

  it('sends each item and text once to a conversation that OpenAI keeps', async () => {
    const { ask, teach, learned } = await setUp();
    await teach('find_order', 'refund');
    const script = [['find_order'], ['refund'], 'Done.'];
    const [kept, local] = [support(script), support(script)];
    await ask(kept.agent, QUESTION, { conversationId: 'conv_1' });
    await ask(local.agent);
    const shapes = (prompt) =>
      JSON.parse(prompt).map((it) => JSON.stringify(it).split('<memory>').length);
    expect(kept.prompts.map(shapes)).toEqual(local.prompts.map((it) => shapes(it).slice(-1)));
    expect(await learned()).toMatchObject([{ tools: 'find_order refund', runs: 3 }]);
  });

  it.each([
    ['approve', 'check_policy refund'],
    ['reject', 'check_policy'],
  ])('holds before an approval, and after %s learns the calls that ran', async (decide, tools) => {
    const { app, scope, ask, addCheck, learned } = await setUp();
    await addCheck();
    const script = [['refund'], ['check_policy'], ['refund'], 'Done.'];
    const { agent, prompts } = support(script, { tools: { refund: { needsApproval: true } } });
    const paused = await ask(agent);
    expect([prompts.length, paused.report.reason]).toEqual([3, 'paused']);

    const state = await RunState.fromString(agent, paused.state.toString());
    state[decide](state.getInterruptions()[0], { message: 'Error: not today' });
    expect((await ask(agent, state)).finalOutput).toBe('Done.');
    expect(await learned()).toMatchObject([{ tools }]);
    expect(unwrap(await app.store.listLessons({ scope })).items).toEqual([]);
  });

  it('resumes a conversation that OpenAI keeps with the calls from before the pause', async () => {
    const { ask, learned } = await setUp();
    const tools = { refund: { needsApproval: true } };
    const { agent } = support([['find_order'], ['refund'], 'Done.'], { tools });
    const { state, interruptions } = await ask(agent, QUESTION, { conversationId: 'conv_1' });
    state.approve(interruptions[0]);
    await ask(agent, state);
    expect(await learned()).toMatchObject([{ tools: 'find_order refund' }]);
  });

  it('stops at a tool once it has run, and not when it is held', async () => {
    const { ask, addCheck, learned } = await setUp();
    await addCheck();
    const outputSchema = z.object({ done: z.boolean() });
    const { agent } = support([['refund'], ['check_policy'], ['refund']], {
      toolUseBehavior: { stopAtToolNames: ['refund'] },
      tools: { refund: { outputSchema, execute: () => ({ done: true }) } },
    });
    expect((await ask(agent)).finalOutput).toBe('{"done":true}');
    expect(await learned()).toEqual([{ tools: 'check_policy refund', runs: 1, successes: 1 }]);
  });

  it('leaves alone an agent that a tool runs', async () => {
    const { ask, teach, learned } = await setUp();
    await teach('find_order');
    const { model, prompts } = scriptedModel([
      [['expert', { input: 'help' }]],
      ['refund'],
      'Yes.',
      'Done.',
    ]);
    const expert = new Agent({ name: 'expert', tools: toolsOf() }).asTool({ toolName: 'expert' });
    const agent = new Agent({ name: 'support', tools: [...toolsOf(), expert] });
    await ask(agent, QUESTION, {}, new Runner({ model }));
    expect(prompts.map((it) => it.includes('<memory>'))).toEqual([true, false, false, true]);
    expect((await learned()).map(({ tools }) => tools)).toEqual(['expert', 'find_order']);
  });

  it("counts a handler's answer at the limit of turns as a failure", async () => {
    const success = jest.fn(() => true);
    const { ask, learned } = await setUp({ success });
    const errorHandlers = { maxTurns: () => ({ finalOutput: 'Sorry.' }) };
    const { agent } = support([['find_order'], ['refund']]);
    expect((await ask(agent, QUESTION, { maxTurns: 2, errorHandlers })).finalOutput).toBe('Sorry.');
    expect(await learned()).toEqual([{ tools: 'find_order refund', runs: 1, successes: 0 }]);
  });

  it("leaves out an earlier run's signed reasoning, whose text is gone, and keeps its own", async () => {
    const { ask, teach } = await setUp();
    await teach('find_order', 'refund');
    let count = 0;
    const before = () => [
      {
        type: 'reasoning',
        content: [],
        providerData: { anthropic: { signature: `sig${++count}` } },
      },
    ];
    const { agent, prompts } = support([['find_order'], 'Shall I?', ['refund'], 'Done.'], {
      before,
    });
    const { history } = await ask(agent);
    await ask(agent, [...history, { role: 'user', content: 'yes please' }]);
    expect(prompts.map((it) => it.match(/sig\d/g))).toEqual([null, ['sig1'], null, ['sig3']]);
    expect(prompts[3].startsWith(prompts[2].slice(0, -1))).toBe(true);
  });

  /** Gives a function that asks an agent whose model is named. */
  async function withLookUps() {
    const { app, scope, ask } = await setUp({ prefetch: ['find_order'] });
    await teachLookUp(app, scope);
    return ({ agent, model }, input = LOOK_UP, options = {}) => {
      if (agent.model === model) agent.model = 'scripted';
      return ask(agent, input, options, new Runner({ modelProvider: { getModel: () => model } }));
    };
  }

  it('lets no look-up end the run, as its last tool or by an error', async () => {
    const ask = await withLookUps();
    const broken = { execute: () => Promise.reject(new Error('secret')), errorFunction: null };
    for (const find_order of [{}, broken]) {
      const config = { toolUseBehavior: 'stop_on_first_tool', tools: { find_order } };
      const shop = support([['refund']], config);
      expect((await ask(shop)).finalOutput).toBe('refunded');
      expect(shop.prompts[0]).toMatch(
        find_order === broken ? /running the tool\.(?!.*secret)/ : /found/,
      );
    }
  });

  it('gives up on a look-up that hangs, and aborts it', async () => {
    const [ask, started] = [await withLookUps(), gate()];
    const execute = (_, __, { signal }) => new Promise(() => started.open(signal));
    expireLimit(jest, started.opened);
    const { finalOutput } = await ask(support(['Sorry.'], { tools: { find_order: { execute } } }));
    expect([finalOutput, (await started.opened).aborted]).toEqual(['Sorry.', true]);
  });

  const guardrail = { name: 'guard', run: async () => ({ behavior: { type: 'throwException' } }) };
  it.each([
    ['its tool needs approval', { tools: { find_order: { needsApproval: true } } }, {}],
    ['its tool has a guardrail', { tools: { find_order: { inputGuardrails: [guardrail] } } }, {}],
    ['the choice of tools is forced', { modelSettings: { toolChoice: 'none' } }, {}],
    ['the model needs its own signature', { model: 'gemini-3-pro' }, {}],
    ['OpenAI keeps the history', {}, { previousResponseId: 'response-0' }],
  ])('makes no look-up if %s', async (_, config, options) => {
    const shop = support(['Sorry.'], config);
    await (
      await withLookUps()
    )(shop, LOOK_UP, options);
    expect(shop.prompts.map((prompt) => JSON.parse(prompt).length)).toEqual([1]);
  });

  it("keeps the host's limit of turns in a paused state, and in its error", async () => {
    const ask = await withLookUps();
    const script = [['refund'], ...Array(20).fill(['check_policy'])];
    const shop = support(script, { tools: { refund: { needsApproval: true } } });
    const { state, interruptions } = await ask(shop, LOOK_UP, { maxTurns: 3 });
    expect(state.toJSON()).toMatchObject({ currentTurn: 2, maxTurns: 4 });
    state.approve(interruptions[0]);
    const error = await ask(shop, state).catch((thrown) => thrown);
    expect([error.name, error.state === state]).toEqual(['MaxTurnsExceededError', true]);
    expect(shop.prompts).toHaveLength(3);
  });
});

it('records nothing of a stream that its reader leaves', async () => {
  const run = (await boot()).agent.run({ scope: newScope() });
  const { model } = scriptedModel([['find_order'], ['refund'], 'Done.']);
  const agent = new Agent({ name: 'support', model, tools: toolsOf() });
  for await (const _ of await withMemory(run).run(agent, QUESTION, { stream: true })) break;
  expect(await run.captured).toEqual({ status: 'skipped', reason: 'aborted' });
});

it.each([
  ['OpenAI chat', false, ['user', 'assistant', 'tool']],
  ['OpenAI Responses', true, ['user', 'function_call', 'function_call_output']],
])('sends %s a look-up and its text, and no metadata', async (name, useResponses, kinds) => {
  const [app, scope, api] = [await boot({ prefetch: ['find_order'] }), newScope(), APIS[name]];
  await teachLookUp(app, scope);
  unwrap(await app.store.addLesson({ scope, text: 'Be kind' }));
  const { url, bodies } = await serve(api, repliesOf(api, ['refund', undefined]));
  const modelProvider = new OpenAIProvider({ apiKey: 'none', baseURL: url, useResponses });
  const agent = new Agent({ name: 'support', tools: toolsOf() });
  const runner = withMemory(app.agent.run({ scope })).runner(new Runner({ modelProvider }));
  expect((await runner.run(agent, LOOK_UP)).finalOutput).toBe('Done.');

  const [first, second] = bodies.map((body) => body[api.field]);
  expect(first.map(({ role, type }) => role ?? type)).toEqual(kinds);
  expect(first[0].content).toContain('Be kind');
  expect(second.slice(0, 3)).toEqual(first);
  expect(JSON.stringify(bodies)).not.toContain('mnemosyne');
});

it.each([
  ['its content', {}],
  ['its whole result', { useStructuredContent: true }],
])("takes an MCP result's isError for a failure, where the SDK reads %s", async (_, options) => {
  const success = jest.fn(() => true);
  const run = (await boot({ success })).agent.run({ scope: newScope() });
  const inputSchema = { type: 'object', properties: { orderId: { type: 'string' } } };
  const resultOf = (name) => ({
    content: [{ type: 'text', text: 'The order is locked' }],
    isError: name === 'cancel_order',
  });
  const server = {
    ...{ name: 'shop', cacheToolsList: false, ...options },
    listTools: async () => ['cancel_order', 'get_lock'].map((name) => ({ name, inputSchema })),
    callToolResult: async (name) => resultOf(name),
    // As the SDK's own servers give it.
    callTool: async (name) => Object.assign(resultOf(name).content, resultOf(name)),
  };
  const { model } = scriptedModel([['cancel_order', 'get_lock'], 'Done.']);
  await withMemory(run).run(new Agent({ name: 'shop', model, mcpServers: [server] }), QUESTION);
  await run.captured;
  expect(success.mock.lastCall[0].calls).toMatchObject([
    { tool: 'cancel_order', failed: true },
    { tool: 'get_lock', failed: false },
  ]);
});
