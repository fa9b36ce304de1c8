import { getEventListeners } from 'node:events';
import { describe, expect, it, jest } from '@jest/globals';
import { RunnableLambda } from '@langchain/core/runnables';
import { Command, interrupt, MemorySaver } from '@langchain/langgraph';
import {
  createAgent,
  createMiddleware,
  humanInTheLoopMiddleware,
  modelCallLimitMiddleware,
  tool,
  toolCallLimitMiddleware,
} from 'langchain';
import { withinPrefetchLimit } from 'nestjs-mnemosyne/agent';
import { memoryMiddleware, withMemory } from 'nestjs-mnemosyne/langchain';
import * as z from 'zod';
import { gate } from '../agent/agent-app.js';
import { langChainModel, langChainTools } from '../agent/mock-agents.js';
import { ASKED, expireLimit, meeting, useRules } from './frameworks-app.js';

const setUp = useRules();
const input = { messages: [{ role: 'user', content: ASKED }] };
const schema = z.object({ orderId: z.string() });

const withTool = (name, run, fields = {}) => [
  ...langChainTools([name]),
  tool(run, { name, description: name, schema, ...fields }),
];

function agentOf(script, { middleware = [], ...options } = {}) {
  const { model, prompts } = langChainModel(script);
  const agent = createAgent({
    ...{ model, tools: langChainTools(), checkpointer: new MemorySaver(), ...options },
    // Memory works wherever it is listed.
    middleware: [memoryMiddleware(), ...middleware],
  });
  /** `results` are the tools that have answered, where `!` marks an error. */
  async function ask(run, given = input, config = {}) {
    const thread = { configurable: { thread_id: 'one' }, ...config };
    const state = await withMemory(run).agent(agent).invoke(given, thread);
    const results = state.messages
      .filter(({ type }) => type === 'tool')
      .map(({ name, status }) => (status === 'error' ? `${name}!` : name));
    return { ...state, results, asked: state.__interrupt__?.map(({ value }) => value) };
  }
  return { agent, ask, prompts };
}

describe('a held call', () => {
  it('does not meet returnDirect', async () => {
    const tools = withTool('refund', () => 'refunded', { returnDirect: true });
    const { ask, prompts } = agentOf([['refund'], ['check_policy'], ['refund']], { tools });
    expect((await ask((await setUp({}))())).results).toEqual(['refund!', 'check_policy', 'refund']);
    expect(prompts[1]).toContain('This call was not run');
  });

  it.each(['batched', 'per_call'])('comes before a %s approval', async (interruptMode) => {
    const middleware = [humanInTheLoopMiddleware({ interruptMode, interruptOn: { refund: true } })];
    const { ask } = agentOf([['check_policy', 'refund'], ['refund']], { middleware });
    const { results, asked } = await ask((await setUp({}))());
    expect([results, asked.length]).toEqual([['check_policy', 'refund!'], 1]);
  });

  it.each([
    ['approve', 'check_policy'],
    ['reject', 'check_policy!'],
  ])('stays held through a pause for a parallel call, which ends in %s', async (type, result) => {
    const newRun = await setUp({});
    const interruptOn = { refund: true, check_policy: true };
    const middleware = [humanInTheLoopMiddleware({ interruptOn })];
    const { ask } = agentOf([['check_policy', 'refund'], 'Done.'], { middleware });
    expect((await ask(newRun())).asked).toMatchObject([
      { actionRequests: [{ name: 'check_policy' }] },
    ]);
    const resumed = await ask(newRun(), new Command({ resume: { decisions: [{ type }] } }));
    expect(resumed.results).toEqual([result, 'refund!']);
    expect(resumed.messages[1].tool_calls).toHaveLength(2);
  });
});

describe("a tool's error", () => {
  const script = [['explode', ['decline', {}]], 'Done.'];
  const textsOf = ({ messages }) => messages.map(({ text }) => text.split('\n    at ')[0]);

  it('gets the result that it gets without memory', async () => {
    const plain = createAgent({ model: langChainModel(script).model, tools: langChainTools() });
    const state = await agentOf(script).ask((await setUp({}))());
    expect(textsOf(state)).toEqual(textsOf(await plain.invoke(input)));
  });

  it("still reaches the host's own wrapper, and the host", async () => {
    const wrapToolCall = (request, handler) => handler(request);
    const middleware = [createMiddleware({ name: 'Host', wrapToolCall })];
    const asked = agentOf(script, { middleware }).ask((await setUp({}))());
    await expect(asked).rejects.toThrow('the tool broke');
  });
});

describe('prefetch', () => {
  it("passes through the host's hooks, and uses up none of its limits", async () => {
    const wrapped = [];
    const wrapToolCall = (request, handler) =>
      wrapped.push(request.toolCall.name) && handler(request);
    const middleware = [
      modelCallLimitMiddleware({ runLimit: 2, exitBehavior: 'error' }),
      toolCallLimitMiddleware({ runLimit: 1, exitBehavior: 'error' }),
      createMiddleware({ name: 'Host', wrapToolCall }),
    ];
    const { ask, prompts } = agentOf([['check_policy'], 'Done.'], { middleware });
    await ask((await setUp())());
    expect(wrapped).toEqual(['find_order', 'check_policy']);
    expect(prompts[0]).toContain('found');
  });

  it.each([1, 2, 3, 4, 5])('gives the model the calls of a recursionLimit of %i', async (limit) => {
    async function modelCalls(options?) {
      const { ask, prompts } = agentOf(Array(9).fill(['check_policy']));
      const asked = ask((await setUp(options))(), input, { recursionLimit: limit });
      await expect(asked).rejects.toMatchObject({ name: 'GraphRecursionError' });
      return prompts.length;
    }
    expect(await modelCalls()).toBe(await modelCalls({}));
  });

  it('makes its calls side by side, which meet a check', async () => {
    const { ask } = agentOf([['complain'], 'Done.'], { tools: withTool('find_order', meeting()) });
    const messages = [{ role: 'user', content: `${ASKED} A-1002` }];
    const { results } = await ask((await setUp())(), { messages });
    expect(results).toEqual(['find_order', 'find_order', 'complain']);
  });

  it("follows the graph's signal with no listener, since Node warns of many", async () => {
    const controller = new AbortController();
    const call = withinPrefetchLimit(controller.signal, () => gate().opened);
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
    controller.abort(new Error('stopped'));
    await expect(call).rejects.toThrow('stopped');
  });

  it('keeps the limit of what calls the agent', async () => {
    const { ask, prompts } = agentOf(Array(9).fill(['check_policy']));
    const run = (await setUp())();
    const outer = RunnableLambda.from(() => ask(run));
    await expect(outer.invoke({}, { recursionLimit: 6 })).rejects.toThrow('Recursion limit');
    expect(prompts).toHaveLength(3);
  });

  it("keeps the agent's default config", async () => {
    const { agent, prompts } = agentOf(Array(9).fill(['check_policy']), {
      checkpointer: undefined,
    });
    const limited = withMemory((await setUp())()).agent(agent.withConfig({ recursionLimit: 4 }));
    await expect(limited.invoke(input)).rejects.toThrow('Recursion limit of 4');
    expect(prompts).toHaveLength(2);
  });

  const changing = (change) => ({
    middleware: [
      createMiddleware({
        name: 'Host',
        wrapModelCall: (request, handler) => handler({ ...request, ...change(request) }),
      }),
    ],
  });
  const approving = (interruptMode, find_order) => ({
    middleware: [humanInTheLoopMiddleware({ interruptMode, interruptOn: { find_order } })],
  });

  it.each([
    ['toolChoice is forced', changing(() => ({ toolChoice: 'required' }))],
    ['the step lacks the tool', changing(({ tools }) => ({ tools: tools.slice(1) }))],
    ['it needs a batched approval', approving('batched', true)],
    ['it needs an approval of its own', approving('per_call', true)],
    ['it ends the loop', { tools: withTool('find_order', () => 'found', { returnDirect: true }) }],
    ['the client runs it', { tools: [tool({ name: 'find_order', description: '', schema })] }],
  ])('is off if %s', async (_, options) => {
    const state = await agentOf(['Done.'], options).ask((await setUp())());
    expect([state.messages.length, state.asked]).toEqual([2, undefined]);
  });

  it.each(['batched', 'per_call'])('goes on beside %s approvals of other tools', async (mode) => {
    const { ask } = agentOf(['Done.'], approving(mode, false));
    expect((await ask((await setUp())())).results).toEqual(['find_order']);
  });

  it.each([
    ['throws', () => Promise.reject(new Error('down'))],
    ['asks a person', () => interrupt('May I?')],
  ])('goes on if the tool %s, whatever wraps it', async (_, run) => {
    const wrapToolCall = (request, handler) => handler(request);
    const middleware = [createMiddleware({ name: 'Host', wrapToolCall })];
    const { ask } = agentOf(['Done.'], { middleware, tools: withTool('find_order', run) });
    const { results, messages } = await ask((await setUp())());
    expect([results, messages.at(-1).text]).toEqual([['find_order!'], 'Done.']);
  });

  function hanging() {
    const started = gate();
    const tools = withTool(
      'find_order',
      (_, { signal }) => new Promise(() => started.open(signal)),
    );
    return { started: started.opened, ...agentOf(['Done.'], { tools }) };
  }

  it('gives up on a tool that hangs, and aborts it', async () => {
    const [{ started, ask }, run] = [hanging(), (await setUp())()];
    expireLimit(jest, started);
    expect((await ask(run)).results).toEqual(['find_order!']);
    expect((await started).aborted).toBe(true);
  });

  it('ends with an abort, and calls no model', async () => {
    const [{ started, ask, prompts }, controller] = [hanging(), new AbortController()];
    const asked = ask((await setUp())(), input, { signal: controller.signal });
    await started;
    controller.abort();
    await expect(asked).rejects.toThrow();
    expect([(await started).aborted, prompts]).toEqual([true, []]);
  });

  it('is streamed as messages', async () => {
    const { agent } = agentOf(['Done.'], { checkpointer: undefined });
    const observed = withMemory((await setUp())()).agent(agent);
    const seen = [];
    for await (const [message] of await observed.stream(input, { streamMode: 'messages' })) {
      seen.push(message.tool_calls?.[0]?.name ?? message.text);
    }
    expect(seen).toEqual(['find_order', 'found', 'Done.']);
  });
});
