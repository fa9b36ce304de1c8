import { AIMessage, HumanMessage } from '@langchain/core/messages';
import { fakeModel } from '@langchain/core/testing';
import { simulateReadableStream, stepCountIs, tool, ToolLoopAgent } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { createAgent, tool as langChainTool } from 'langchain';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { memoryMiddleware, withMemory as withLangChainMemory } from 'nestjs-mnemosyne/langchain';
import * as z from 'zod';
import { QUESTION } from './agent-app.js';

// A script has an entry for each model call: the tools to call, the answer, or a function that
// gives one of those or throws. A tool is its name, or its name and its input.

const order = z.object({ orderId: z.string() });
const DEFINITIONS = [
  ['find_order', order, () => 'found'],
  ['check_policy', order, () => 'allowed'],
  ['refund', order, () => 'refunded'],
  ['annotate', z.looseObject({ orderId: z.string() }), () => 'noted'],
  ['explode', order, () => Promise.reject(new Error('the tool broke'))],
];

const definitions = (without = []) => DEFINITIONS.filter(([name]) => !without.includes(name));

export const aiSdkTools = (without?) =>
  Object.fromEntries(
    definitions(without).map(([name, inputSchema, execute]) => [
      name,
      tool({ inputSchema, execute }),
    ]),
  );

export const langChainTools = (without?) =>
  definitions(without).map(([name, schema, run]) =>
    langChainTool(run, { name, description: name, schema }),
  );

let lastCallId = 0;

function nextReply(entry) {
  const reply = typeof entry === 'function' ? entry() : entry;
  if (typeof reply === 'string') return { text: reply, calls: [] };
  const calls = reply.map((call) => {
    const [name, args = { orderId: 'A-1001' }] = [call].flat();
    return { id: `call-${++lastCallId}`, name, args };
  });
  return { text: '', calls };
}

export const USAGE = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

export function aiSdkModel(script) {
  const entries = [...script];
  const prompts = [];
  function generate({ prompt }) {
    prompts.push(JSON.stringify(prompt));
    const { text, calls } = nextReply(entries.shift());
    const toolCalls = calls.map(({ id, name, args }) => ({
      ...{ type: 'tool-call', toolCallId: id, toolName: name },
      input: JSON.stringify(args),
    }));
    const finishReason = { unified: text ? 'stop' : 'tool-calls', raw: undefined };
    const content = text ? [{ type: 'text', text }] : toolCalls;
    return { content, finishReason, usage: USAGE, warnings: [] };
  }
  const toChunks = (part) =>
    part.type === 'text'
      ? [
          { type: 'text-start', id: 't' },
          { type: 'text-delta', id: 't', delta: part.text },
          { type: 'text-end', id: 't' },
        ]
      : part;
  const model = new MockLanguageModelV3({
    doGenerate: async (options) => generate(options),
    doStream: async (options) => {
      const { content, finishReason, usage } = generate(options);
      const chunks = [...content.flatMap(toChunks), { type: 'finish', finishReason, usage }];
      return {
        stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }),
      };
    },
  });
  return { model, prompts };
}

export function langChainModel(script) {
  const model = fakeModel();
  const prompts = [];
  for (const entry of script) {
    model.respond((messages) => {
      prompts.push(JSON.stringify(messages.map(({ content }) => content)));
      const { text, calls } = nextReply(entry);
      return new AIMessage({ content: text, tool_calls: calls });
    });
  }
  return { model, prompts };
}

async function readText({ fullStream }) {
  let text = '';
  for await (const part of fullStream) {
    if (part.type === 'error') throw part.error;
    if (part.type === 'text-delta') text += part.text;
  }
  return text;
}

const onAiSdk =
  (call) =>
  (run, script, options = {}) => {
    const { question = QUESTION, maxSteps = 10, signal, without } = options;
    const { model, prompts } = aiSdkModel(script);
    const tools = aiSdkTools(without);
    const settings = { model, tools, stopWhen: stepCountIs(maxSteps), onError: () => undefined };
    return {
      prompts,
      answer: call(withMemory(run), settings, { prompt: question, abortSignal: signal }),
    };
  };

const onLangChain =
  (call) =>
  (run, script, options = {}) => {
    const { question = QUESTION, maxSteps = 10, signal, without } = options;
    const { model, prompts } = langChainModel(script);
    const agent = createAgent({
      model,
      tools: langChainTools(without),
      middleware: [memoryMiddleware()],
    });
    const config = { signal, recursionLimit: 2 * maxSteps };
    return {
      prompts,
      answer: call(
        withLangChainMemory(run).agent(agent),
        { messages: [new HumanMessage(question)] },
        config,
      ),
    };
  };

/** Each way to run an agent, as `(run, script, options) => { prompts, answer }`. */
export const ENTRY_POINTS = Object.entries({
  generateText: onAiSdk(
    async (sdk, settings, input) => (await sdk.generateText({ ...settings, ...input })).text,
  ),
  streamText: onAiSdk(async (sdk, settings, input) =>
    readText(sdk.streamText({ ...settings, ...input })),
  ),
  'ToolLoopAgent.generate': onAiSdk(
    async (sdk, settings, input) =>
      (await sdk.agent(new ToolLoopAgent(settings)).generate(input)).text,
  ),
  'ToolLoopAgent.stream': onAiSdk(async (sdk, settings, input) =>
    readText(await sdk.agent(new ToolLoopAgent(settings)).stream(input)),
  ),
  'LangChain invoke': onLangChain(
    async (agent, input, config) => (await agent.invoke(input, config)).messages.at(-1).text,
  ),
  'LangChain stream': onLangChain(async (agent, input, config) => {
    let update;
    for await (update of await agent.stream(input, { ...config, streamMode: 'updates' }));
    return update.model_request.messages.at(-1).text;
  }),
  'LangChain streamEvents': onLangChain(async (agent, input, config) => {
    let event;
    for await (event of agent.streamEvents(input, config));
    return event.data.output.messages.at(-1).text;
  }),
});
