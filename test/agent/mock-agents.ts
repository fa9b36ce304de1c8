import { AIMessage } from '@langchain/core/messages';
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
  ['decline', order, () => ({ error: 'the order is too old' })],
  ['complain', order, () => 'Error: no such order'],
  ['explode', order, () => Promise.reject(new Error('the tool broke'))],
];

export const definitions = (without = []) =>
  DEFINITIONS.filter(([name]) => !without.includes(name));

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

export function nextReply(entry) {
  const reply = typeof entry === 'function' ? entry() : entry;
  if (typeof reply === 'string') return { text: reply, calls: [] };
  const calls = reply.map((call) => {
    const [name, args = { orderId: 'A-1001' }] = [call].flat();
    return { id: `call-${++lastCallId}`, name, args };
  });
  return { text: '', calls };
}

export const USAGE = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

export function aiSdkModel(script, options = {}) {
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
    ...options,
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
      return new AIMessage({
        content: text,
        tool_calls: calls,
        usage_metadata: { input_tokens: 1, output_tokens: 1, total_tokens: 2 },
      });
    });
  }
  return { model, prompts };
}

/** The messages of a finished turn, in the OpenAI chat format. A call is a tool and its result. */
export function turn(question, calls, answer) {
  const exchanges = calls.flatMap(([name, content]) => {
    const id = `call-${++lastCallId}`;
    const call = { id, type: 'function', function: { name, arguments: '{"orderId":"A-1001"}' } };
    return [
      { role: 'assistant', content: '', tool_calls: [call] },
      { role: 'tool', content, name, tool_call_id: id },
    ];
  });
  return [
    { role: 'user', content: question },
    ...exchanges,
    { role: 'assistant', content: answer },
  ];
}

export function toAiSdkMessages(messages) {
  return messages.map(({ role, content, tool_calls, tool_call_id, name }) => {
    const calls = tool_calls?.map(({ id, function: call }) => ({
      ...{ type: 'tool-call', toolCallId: id, toolName: call.name },
      input: JSON.parse(call.arguments),
    }));
    const output = { type: 'text', value: content };
    const result = { type: 'tool-result', toolCallId: tool_call_id, toolName: name, output };
    return { role, content: role === 'tool' ? [result] : (calls ?? content) };
  });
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
    const { question = QUESTION, history = [], maxSteps = 10, signal, without } = options;
    const messages = [...toAiSdkMessages(history), { role: 'user', content: question }];
    const { model, prompts } = aiSdkModel(script);
    const tools = aiSdkTools(without);
    const settings = { model, tools, stopWhen: stepCountIs(maxSteps), onError: () => undefined };
    return {
      prompts,
      answer: call(withMemory(run), settings, { messages, abortSignal: signal }),
    };
  };

const onLangChain =
  (call) =>
  (run, script, options = {}) => {
    const { question = QUESTION, history = [], maxSteps = 10, signal, without } = options;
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
        { messages: [...history, { role: 'user', content: question }] },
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

/** All that a call added to the conversation, which `ai` 6 and 7 name differently. */
export async function responseMessagesOf(result) {
  return (await result.responseMessages) ?? (await result.response).messages;
}
