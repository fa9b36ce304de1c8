import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { describe, expect, it } from '@jest/globals';
import { ChatAnthropic } from '@langchain/anthropic';
import { ChatGoogleGenerativeAI } from '@langchain/google-genai';
import { ChatOpenAI } from '@langchain/openai';
import { stepCountIs } from 'ai';
import { createAgent } from 'langchain';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { memoryMiddleware, withMemory as withLangChainMemory } from 'nestjs-mnemosyne/langchain';
import { aiSdkTools, langChainTools } from '../agent/mock-agents.js';
import { APIS, repliesOf, useProviders } from '../agent/mock-providers.js';
import { ASKED, useRules } from './frameworks-app.js';

const setUp = useRules();
const serve = useProviders();
const apiKey = 'none';

const FRAMEWORKS = {
  aiSdk: (run, model, settings) =>
    withMemory(run).generateText({
      ...{ model, tools: aiSdkTools(), prompt: ASKED, stopWhen: stepCountIs(5) },
      ...settings,
    }),
  langChain: (run, model) =>
    withLangChainMemory(run)
      .agent(createAgent({ model, tools: langChainTools(), middleware: [memoryMiddleware()] }))
      .invoke({ messages: [{ role: 'user', content: ASKED }] }),
};

/** The conversation in each request that the provider gets, as text. */
async function requestsOf(framework, api, script, { model, settings, options } = {}) {
  const { url, bodies } = await serve(api, repliesOf(api, script));
  const run = (await setUp(options))();
  run.brief = async () => ({});
  await FRAMEWORKS[framework](run, (model ?? api[framework])(url), settings);
  return bodies.map((body) => JSON.stringify(body[api.field]));
}

describe.each(Object.entries(APIS))('%s', (_, api) => {
  it.each(Object.keys(FRAMEWORKS))('gets a prefetch as its own call, by %s', async (framework) => {
    const [, own] = await requestsOf(framework, api, ['find_order', undefined], { options: {} });
    const [prefetched] = await requestsOf(framework, api, [undefined]);

    // Only the provider can give an item's id or a signature.
    const comparable = (request) =>
      JSON.parse(request.replace(/"(?:call00000|mnem[a-zA-Z0-9]{5})"/g, '"ID"'), (key, value) =>
        /^(?:id|status|thoughtSignature)$/.test(key) ? undefined : value,
      );
    // LangChain gives the Responses API an empty message for a response with no text.
    const isSaid = ({ type, content }) => type !== 'message' || content !== '';
    expect(comparable(prefetched).filter(isSaid)).toEqual(comparable(own));
    expect(prefetched).not.toContain('item_');
  });
});

describe('Gemini 3', () => {
  const model = 'gemini-3-pro-preview';

  it.each([
    ['aiSdk', (baseURL) => createGoogleGenerativeAI({ apiKey, baseURL })(model)],
    ['langChain', (baseUrl) => new ChatGoogleGenerativeAI({ apiKey, baseUrl, model })],
  ])("gets Google's stand-in for a thought signature, by %s", async (framework, model) => {
    const [request] = await requestsOf(framework, APIS.Google, [undefined], { model });
    expect(JSON.parse(request)[1].parts).toMatchObject([
      {
        functionCall: { name: 'find_order' },
        thoughtSignature: 'skip_thought_signature_validator',
      },
    ]);
  });

  it('gets no prefetch by a LangChain package that could not send one', async () => {
    const chat = (baseURL) => new ChatOpenAI({ apiKey, model, configuration: { baseURL } });
    const [request] = await requestsOf('langChain', APIS['OpenAI chat'], [undefined], {
      model: chat,
    });
    expect(request).not.toContain('find_order');
  });
});

describe('Claude', () => {
  const anthropic = (thinking) => ({ settings: { providerOptions: { anthropic: { thinking } } } });
  const chat = (thinking) => ({
    model: (anthropicApiUrl) =>
      new ChatAnthropic({
        ...{ apiKey, anthropicApiUrl, thinking },
        ...{ model: 'claude-sonnet-4-6', maxTokens: 2000 },
      }),
  });
  const bedrock = {
    model: (baseURL) =>
      createAmazonBedrock({ apiKey, baseURL, region: 'mock' })('us.anthropic.claude-sonnet-4-6'),
    settings: {
      providerOptions: { bedrock: { reasoningConfig: { type: 'enabled', budgetTokens: 1024 } } },
    },
  };
  const prefetches = async (...args) =>
    (await requestsOf(...args)).map((request) => request.includes('find_order'));

  it.each([
    ['aiSdk', 'Anthropic', anthropic({ type: 'enabled', budgetTokens: 1024 })],
    ['aiSdk', 'Bedrock', bedrock],
    ['langChain', 'Anthropic', chat({ type: 'enabled', budget_tokens: 1024 })],
  ])('begins its turn itself if it thinks on a budget, by %s on %s', async (by, api, given) => {
    expect(await prefetches(by, APIS[api], ['annotate', undefined], given)).toEqual([false, true]);
  });

  it.each([
    ['aiSdk', anthropic({ type: 'adaptive' })],
    ['langChain', chat({ type: 'adaptive' })],
  ])('need not with adaptive thinking, by %s', async (by, given) => {
    expect(await prefetches(by, APIS.Anthropic, [undefined], given)).toEqual([true]);
  });
});

it.each([
  ['a stored conversation', { conversation: 'conv_1' }],
  ['a stored response', { previousResponseId: 'resp_1' }],
])('makes no prefetch in %s of OpenAI', async (_, openai) => {
  const settings = { providerOptions: { openai } };
  const [request] = await requestsOf('aiSdk', APIS['OpenAI Responses'], [undefined], { settings });
  expect(request).not.toContain('find_order');
});

it.each(['deepseek-reasoner', 'kimi-k2.5'])('makes no prefetch for %s', async (id) => {
  const model = (baseURL) => createOpenAI({ apiKey, baseURL }).chat(id);
  const [request] = await requestsOf('aiSdk', APIS['OpenAI chat'], [undefined], { model });
  expect(request).not.toContain('find_order');
});
