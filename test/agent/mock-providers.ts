import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createMistral } from '@ai-sdk/mistral';
import { createOpenAI } from '@ai-sdk/openai';
import { afterEach } from '@jest/globals';
import { ChatAnthropic } from '@langchain/anthropic';
import { ChatBedrockConverse } from '@langchain/aws';
import { ChatGoogleGenerativeAI } from '@langchain/google-genai';
import { ChatMistralAI } from '@langchain/mistralai';
import { ChatOpenAI } from '@langchain/openai';

// The providers' own packages, each pointed at a local server that answers in its API's format.

const apiKey = 'none';
const input = { orderId: 'A-1001' };
const text = 'Done.';
const tokens = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

function chatCompletion(name, id) {
  const call = { id, type: 'function', function: { name, arguments: JSON.stringify(input) } };
  const message = {
    role: 'assistant',
    ...(name ? { content: '', tool_calls: [call] } : { content: text }),
  };
  const choices = [{ index: 0, message, finish_reason: name ? 'tool_calls' : 'stop' }];
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  return { id, object: 'chat.completion', created: 1, model: 'mock', choices, usage };
}

function chatEvents({ choices: [{ message, finish_reason }], ...completion }) {
  const tool_calls = message.tool_calls?.map((call) => ({ index: 0, ...call }));
  const chunk = (choice) => ({ ...completion, choices: [{ index: 0, ...choice }] });
  return {
    start: [chunk({ delta: { ...message, tool_calls }, finish_reason: null })],
    end: [chunk({ delta: { content: '' }, finish_reason })],
  };
}

function anthropicEvents({ content: [block], stop_reason, ...message }) {
  const delta = block.name
    ? { type: 'input_json_delta', partial_json: JSON.stringify(input) }
    : { type: 'text_delta', text };
  const empty = block.name ? { input: {} } : { text: '' };
  return {
    start: [
      { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
      { type: 'content_block_start', index: 0, content_block: { ...block, ...empty } },
      { type: 'content_block_delta', index: 0, delta },
    ],
    end: [
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage: tokens },
      { type: 'message_stop' },
    ],
  };
}

function googleEvents({ candidates: [{ content, finishReason }] }) {
  const last = { content: { role: 'model', parts: [{ text: '' }] }, finishReason };
  return { start: [{ candidates: [{ content }] }], end: [{ candidates: [last] }] };
}

/**
 * `reply` gives a response that calls the named tool, or else answers. `events` gives a reply as a
 * stream, whose `end` says that it is complete.
 */
export const APIS = {
  Anthropic: {
    field: 'messages',
    reply: (name, id) => ({
      ...{ id, type: 'message', role: 'assistant', usage: tokens },
      content: [name ? { type: 'tool_use', id, name, input } : { type: 'text', text }],
      stop_reason: name ? 'tool_use' : 'end_turn',
    }),
    events: anthropicEvents,
    aiSdk: (baseURL) => createAnthropic({ apiKey, baseURL })('claude-sonnet-4-5'),
    langChain: (anthropicApiUrl) =>
      new ChatAnthropic({ apiKey, anthropicApiUrl, model: 'claude-sonnet-4-5', maxTokens: 100 }),
  },
  Bedrock: {
    field: 'messages',
    reply: (name, toolUseId) => ({
      output: {
        message: {
          role: 'assistant',
          content: [name ? { toolUse: { toolUseId, name, input } } : { text }],
        },
      },
      stopReason: name ? 'tool_use' : 'end_turn',
      usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 },
    }),
    aiSdk: (baseURL) =>
      createAmazonBedrock({ apiKey, baseURL, region: 'mock' })('meta.llama3-1-70b-instruct-v1:0'),
    langChain(url) {
      // The AWS client speaks HTTP/2, so its command's input is posted in its place.
      const send = async (command) =>
        (await fetch(url, { method: 'POST', body: JSON.stringify(command.input) })).json();
      const credentials = { accessKeyId: apiKey, secretAccessKey: apiKey };
      const model = 'meta.llama3-1-70b-instruct-v1:0';
      return new ChatBedrockConverse({ model, region: 'mock', credentials, client: { send } });
    },
  },
  Google: {
    field: 'contents',
    reply(name) {
      const part = name ? { functionCall: { name, args: input } } : { text };
      const content = { role: 'model', parts: [{ ...part, thoughtSignature: 'signed' }] };
      return { candidates: [{ content, finishReason: 'STOP' }] };
    },
    events: googleEvents,
    aiSdk: (baseURL) => createGoogleGenerativeAI({ apiKey, baseURL })('gemini-2.5-flash'),
    langChain: (baseUrl) =>
      new ChatGoogleGenerativeAI({ apiKey, baseUrl, model: 'gemini-2.5-flash' }),
  },
  Mistral: {
    field: 'messages',
    reply: chatCompletion,
    events: chatEvents,
    aiSdk: (baseURL) => createMistral({ apiKey, baseURL })('mistral-large-latest'),
    langChain: (serverURL) =>
      new ChatMistralAI({ apiKey, serverURL, maxRetries: 0, model: 'mistral-large-latest' }),
  },
  'OpenAI chat': {
    field: 'messages',
    reply: chatCompletion,
    events: chatEvents,
    aiSdk: (baseURL) => createOpenAI({ apiKey, baseURL }).chat('gpt-4o'),
    langChain: (baseURL) => new ChatOpenAI({ apiKey, model: 'gpt-4o', configuration: { baseURL } }),
  },
  'OpenAI Responses': {
    field: 'input',
    reply(name, id) {
      const content = [{ type: 'output_text', text, annotations: [] }];
      const item = name
        ? { type: 'function_call', call_id: id, name, arguments: JSON.stringify(input) }
        : { type: 'message', role: 'assistant', content };
      const output = [{ id: `item_${id}`, status: 'completed', ...item }];
      const response = { object: 'response', created_at: 1, model: 'mock', status: 'completed' };
      return { id, ...response, output, usage: tokens };
    },
    aiSdk: (baseURL) => createOpenAI({ apiKey, baseURL }).responses('gpt-4o'),
    langChain: (baseURL) =>
      new ChatOpenAI({
        apiKey,
        model: 'gpt-4o',
        useResponsesApi: true,
        configuration: { baseURL },
      }),
  },
};

/** Gives a function that serves replies for one test. A stream of one marked `breaksOff` has no end. */
export function useProviders() {
  const servers = [];
  afterEach(() => {
    for (const server of servers.splice(0)) server.close().closeAllConnections();
  });
  return async function serve(api, replies) {
    const bodies = [];
    const server = createServer(async (request, response) => {
      const body = await json(request);
      const { breaksOff, ...reply } = replies[bodies.push(body) - 1];
      const isStream = body.stream || request.url.includes('stream');
      response.setHeader('content-type', isStream ? 'text/event-stream' : 'application/json');
      if (!isStream) return response.end(JSON.stringify(reply));
      const { start, end } = api.events(reply);
      for (const data of breaksOff ? start : [...start, ...end]) {
        response.write(
          `${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`,
        );
      }
      response.end();
    });
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { url: `http://127.0.0.1:${server.address().port}`, bodies };
  };
}

/** A reply for each entry: the name of a tool to call, or `undefined` to answer. */
export const repliesOf = (api, script) =>
  script.map((name, at) => api.reply(name, `call0000${at}`));
