import { createOpenAI } from '@ai-sdk/openai';
import { describe, expect, it, jest } from '@jest/globals';
import { generateText, stepCountIs, tool } from 'ai';
import { createAgent } from 'langchain';
import { unwrap } from 'nestjs-mnemosyne';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { memoryMiddleware, withMemory as withLangChainMemory } from 'nestjs-mnemosyne/langchain';
import * as z from 'zod';
import { newScope } from '../support/fixtures.js';
import { play, QUESTION, useReplicas } from './agent-app.js';
import { aiSdkTools, langChainTools, responseMessagesOf } from './mock-agents.js';
import { APIS, repliesOf, useProviders } from './mock-providers.js';

const boot = useReplicas();
const serve = useProviders();
const RULE = 'Never refund above 500 EUR';
const TURNS = [QUESTION, `${QUESTION} today`];
const SCRIPT = ['find_order', 'refund', undefined, 'find_order', undefined];

/** Gives a function that makes a run, and the texts that those runs gave for each model call. */
async function setUp() {
  const app = await boot({ capture: false });
  const scope = newScope();
  await play(await boot(), { scope }, ['find_order', 'refund']);
  unwrap(await app.store.addLesson({ scope, text: RULE }));
  const briefings = [];
  function newRun() {
    const run = app.agent.run({ scope });
    const brief = run.brief.bind(run);
    jest.spyOn(run, 'brief').mockImplementation(async (steps) => {
      briefings.push(await brief(steps));
      return briefings.at(-1);
    });
    return run;
  }
  return { newRun, briefings };
}

/** Each adds a turn to the host's messages, with memory if it gets a run. */
const FRAMEWORKS = {
  async aiSdk(model, messages, run, tools = aiSdkTools()) {
    const generate = run ? withMemory(run).generateText : generateText;
    const result = await generate({ model, messages, tools, stopWhen: stepCountIs(5) });
    return JSON.parse(JSON.stringify([...messages, ...(await responseMessagesOf(result))]));
  },
  async langChain(model, messages, run) {
    const middleware = run ? [memoryMiddleware()] : [];
    const agent = createAgent({ model, tools: langChainTools(), middleware });
    const state = await (run ? withLangChainMemory(run).agent(agent) : agent).invoke({ messages });
    return state.messages;
  },
};

const escaped = (text) => JSON.stringify(text).slice(1, -1);
const copiesIn = (value, text) => JSON.stringify(value).split(escaped(text)).length - 1;
/** Gemini's calls have no ids, so the packages make some up. */
const comparable = (bodies) => JSON.stringify(bodies).replace(/"id":"(?!call|item)[^"]*"/g, '');

describe.each(Object.entries(APIS))('%s', (_, api) => {
  it.each(Object.keys(FRAMEWORKS))('gets only longer texts, through %s', async (framework) => {
    async function converse(newRun?) {
      const { url, bodies } = await serve(api, repliesOf(api, SCRIPT));
      let messages = [];
      for (const content of TURNS) {
        const asked = [...messages, { role: 'user', content }];
        messages = await FRAMEWORKS[framework](api[framework](url), asked, newRun?.());
      }
      return { bodies, messages };
    }
    const { newRun, briefings } = await setUp();
    const plain = await converse();
    const { bodies, messages } = await converse(newRun);
    const requests = bodies.map((body) => body[api.field]);

    // Whatever takes the requests without memory takes these: no message, part or field is added.
    const stripped = briefings
      .flatMap(({ written, learned }) => [written, learned])
      .reduce((all, text) => all.replaceAll(escaped(`\n\n${text}`), ''), comparable(bodies));
    expect(stripped).toBe(comparable(plain.bodies));
    for (const [index, request] of requests.entries()) {
      const before = requests[index - 1] ?? [];
      expect(request.slice(0, before.length)).toEqual(before);
      expect([copiesIn(request[0], RULE), copiesIn(request, RULE)]).toEqual([1, 1]);
    }
    expect(copiesIn(requests[0][0], `${QUESTION}\n\n${briefings[0].written}`)).toBe(1);
    expect(copiesIn(requests[1].at(-1), `found\n\n${briefings[1].learned}`)).toBe(1);
    expect(JSON.stringify(messages)).not.toMatch(/500 EUR|other runs/);
  });

  it.each([
    ['JSON', { execute: () => ({ state: 'shipped' }) }],
    ['an error', { execute: () => Promise.reject(new Error('shipped already')) }],
    [
      'content parts',
      {
        execute: () => 'shipped',
        toModelOutput: ({ output }) => ({
          type: 'content',
          value: [{ type: 'text', text: output }],
        }),
      },
    ],
  ])('gets the learned text inside a result that is %s', async (_, definition) => {
    const { newRun } = await setUp();
    const { url, bodies } = await serve(api, repliesOf(api, ['look_up', undefined]));
    const run = newRun();
    const { seal } = await newRun().brief([]);
    run.brief.mockImplementation(async (steps) => ({ seal, learned: `Hint ${steps.length}` }));
    const tools = { look_up: tool({ inputSchema: z.object({}), ...definition }) };
    await FRAMEWORKS.aiSdk(api.aiSdk(url), [{ role: 'user', content: QUESTION }], run, tools);

    expect(bodies[1][api.field]).toHaveLength(3);
    expect(JSON.stringify(bodies[1][api.field][2])).toMatch(/shipped[^,]*Hint 1/);
  });
});

it("leaves the result of a provider's own tool in that tool's format", async () => {
  const { newRun } = await setUp();
  const api = APIS['OpenAI Responses'];
  const [call, answer] = repliesOf(api, ['shell', undefined]);
  const action = { type: 'exec', command: ['ls'] };
  call.output = [{ type: 'local_shell_call', id: 'item', call_id: 'call', action }];
  const { url, bodies } = await serve(api, [call, answer]);
  const openai = createOpenAI({ apiKey: 'none', baseURL: url });
  const tools = { local_shell: openai.tools.localShell({ execute: () => ({ output: 'a.txt' }) }) };
  const run = newRun();
  const { seal } = await newRun().brief([]);
  run.brief.mockImplementation(async (steps) => ({ seal, learned: `Hint ${steps.length}` }));
  await FRAMEWORKS.aiSdk(openai('gpt-5-codex'), [{ role: 'user', content: QUESTION }], run, tools);

  expect(bodies[1].input.at(-1)).toMatchObject({
    type: 'local_shell_call_output',
    output: 'a.txt',
  });
});
