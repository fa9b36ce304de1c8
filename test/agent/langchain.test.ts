import { FakeEmbeddings } from '@langchain/core/utils/testing';
import { Command, MemorySaver } from '@langchain/langgraph';
import { expect, it, jest } from '@jest/globals';
import {
  createAgent,
  humanInTheLoopMiddleware,
  modelCallLimitMiddleware,
  modelRetryMiddleware,
  tool,
} from 'langchain';
import { langChainEmbedder, memoryMiddleware, withMemory } from 'nestjs-mnemosyne/langchain';
import * as z from 'zod';
import { newScope, wordEmbedder } from '../support/fixtures.js';
import { play, proceduresIn, QUESTION, useReplicas } from './agent-app.js';
import { langChainModel, langChainTools } from './mock-agents.js';

const boot = useReplicas();
const INPUT = { messages: [{ role: 'user', content: QUESTION }] };

async function setUp(script, { middleware = [], tools = [], ...options } = {}) {
  const app = await boot();
  const scope = newScope();
  const { model, prompts } = langChainModel(script);
  const agent = createAgent({
    model,
    tools: [...langChainTools(), ...tools],
    middleware: [...middleware, memoryMiddleware()],
    ...options,
  });
  async function invoke(input = INPUT, config = {}) {
    const run = app.agent.run({ scope });
    const state = await withMemory(run).agent(agent).invoke(input, config);
    return { state, report: await run.captured };
  }
  return { app, scope, agent, prompts, invoke };
}

it('refuses a call without a scope before the model is called', async () => {
  const { agent, prompts } = await setUp(['Hello.']);
  await expect(agent.invoke(INPUT)).rejects.toThrow('scope: is required');
  expect(prompts).toEqual([]);
});

it('warns when the agent lacks the middleware', async () => {
  const { agent, logs } = await boot();
  const bare = createAgent({ model: langChainModel(['Hello.']).model });
  await withMemory(agent.run({ scope: newScope() }))
    .agent(bare)
    .invoke(INPUT);
  expect(logs).toEqual([expect.stringContaining('memoryMiddleware()')]);
});

it("keeps the caller's callbacks, and keeps the procedures out of the state", async () => {
  const { app, scope, prompts, agent } = await setUp([['find_order'], 'Done.']);
  await play(app, { scope }, ['find_order']);
  const handleToolEnd = jest.fn();
  const config = { callbacks: [{ handleToolEnd, awaitHandlers: true }], streamMode: 'values' };
  let state;
  for await (state of await withMemory(app.agent.run({ scope }))
    .agent(agent)
    .stream(INPUT, config));
  expect(handleToolEnd).toHaveBeenCalledTimes(1);
  expect(prompts[0]).toContain('<memory>');
  expect(state.messages).toHaveLength(4);
  expect(JSON.stringify(state)).not.toContain('<memory>');
});

it('counts a stop by modelCallLimitMiddleware as a failure', async () => {
  const middleware = [modelCallLimitMiddleware({ runLimit: 2 })];
  const { invoke } = await setUp(Array(3).fill(['find_order']), { middleware });
  expect((await invoke()).report).toMatchObject({ verdict: { success: false } });
});

it('counts no failure for an error that other middleware recovers from', async () => {
  const outage = jest
    .fn(() => 'Done.')
    .mockImplementationOnce(() => {
      throw new Error('the model is down');
    });
  const middleware = [modelRetryMiddleware({ initialDelayMs: 0 })];
  const { invoke } = await setUp([['find_order'], outage, outage], { middleware });
  expect((await invoke()).report).toMatchObject({ verdict: { success: true } });
  expect(outage).toHaveBeenCalledTimes(2);
});

it('counts a limit that throws as a failure', async () => {
  const middleware = [modelCallLimitMiddleware({ runLimit: 2, exitBehavior: 'error' })];
  const { app, scope, agent } = await setUp(Array(3).fill(['find_order']), { middleware });
  const run = app.agent.run({ scope });
  await expect(withMemory(run).agent(agent).invoke(INPUT)).rejects.toThrow('limit');
  expect(await run.captured).toMatchObject({ verdict: { success: false } });
});

it("does not count a provider's error that other middleware turns into an answer", async () => {
  const outage = () => {
    throw Object.assign(new Error('overloaded'), { status: 529 });
  };
  const middleware = [modelRetryMiddleware({ maxRetries: 0 })];
  const { state, report } = await (await setUp([['find_order'], outage], { middleware })).invoke();
  expect(state.messages.at(-1).text).toContain('overloaded');
  expect(report).toEqual({ status: 'skipped', reason: 'error' });
});

it('counts a tool that returns directly as finishing', async () => {
  const handOver = tool(() => 'Handed over.', {
    name: 'hand_over',
    schema: z.object({}),
    returnDirect: true,
  });
  const { invoke } = await setUp([['hand_over']], { tools: [handOver] });
  expect((await invoke()).report).toMatchObject({ verdict: { success: true } });
});

it('waits for an approval, captures the whole run on resuming, and then only the next turn', async () => {
  const middleware = [humanInTheLoopMiddleware({ interruptOn: { refund: true } })];
  const script = [['find_order'], ['refund'], 'Done.', ['check_policy'], 'Done.'];
  const { app, scope, invoke } = await setUp(script, {
    middleware,
    checkpointer: new MemorySaver(),
  });
  const thread = { configurable: { thread_id: 'one' } };

  expect((await invoke(INPUT, thread)).report).toEqual({ status: 'skipped', reason: 'paused' });
  await invoke(new Command({ resume: { decisions: [{ type: 'approve' }] } }), thread);
  await invoke({ messages: [{ role: 'user', content: 'what is your policy' }] }, thread);
  expect(await proceduresIn(app, scope)).toEqual([
    { tools: 'check_policy', runs: 1, successes: 1 },
    { tools: 'find_order refund', runs: 1, successes: 1 },
  ]);
});

it('leaves the calls of an agent within a tool out of the run', async () => {
  const inner = await setUp([['check_policy'], 'Allowed.']);
  const delegate = tool(async () => (await inner.agent.invoke(INPUT)).messages.at(-1).text, {
    name: 'delegate',
    schema: z.object({}),
  });
  const { app, scope, invoke } = await setUp([['delegate'], ['refund'], 'Done.'], {
    tools: [delegate],
  });
  await invoke();
  expect(inner.prompts).toHaveLength(2);
  expect(await proceduresIn(app, scope)).toEqual([
    { tools: 'delegate refund', runs: 1, successes: 1 },
  ]);
});

it('drops and counts the run when the reader leaves the stream', async () => {
  const wait = tool(
    (_, { signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve)),
    {
      name: 'wait',
      schema: z.object({}),
    },
  );
  const { app, scope, agent } = await setUp([['find_order'], ['wait'], 'Done.'], { tools: [wait] });
  const run = app.agent.run({ scope });
  for await (const update of await withMemory(run)
    .agent(agent)
    .stream(INPUT, { streamMode: 'updates' })) {
    if (update.tools) break;
  }
  expect(await run.captured).toEqual({ status: 'dropped', reason: 'abandoned' });
  expect(app.agent.stats.dropped).toBe(1);
});

it('captures a run that is read through the v3 event stream', async () => {
  const { app, scope, agent } = await setUp([['find_order'], 'Done.']);
  const run = app.agent.run({ scope });
  await (
    await withMemory(run).agent(agent).streamEvents(INPUT, { version: 'v3' })
  ).output;
  expect(await run.captured).toMatchObject({ verdict: { success: true } });
});

it('embeds with LangChain Embeddings, which must name their model', async () => {
  const embeddings = Object.assign(new FakeEmbeddings(), {
    embedDocuments: jest.fn(wordEmbedder().embed),
  });
  expect(() => langChainEmbedder(embeddings)).toThrow('name no model');

  const app = await boot(
    {},
    { embedder: langChainEmbedder(embeddings, { model: 'words', maxCharacters: 20 }) },
  );
  const scope = newScope();
  await play(app, { scope }, ['refund']);
  expect((await play(app, { scope }, [])).prompt).toContain('refund');
  expect(embeddings.embedDocuments).toHaveBeenLastCalledWith([QUESTION.slice(0, 20)]);
});
