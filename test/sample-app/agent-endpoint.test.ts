import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, expect, it } from '@jest/globals';
import request from 'supertest';
import { languageModel } from '../../sample-app/agent/language-model.js';
import { SupportAgent } from '../../sample-app/agent/support.agent.js';
import { createApp } from '../../sample-app/create-app.js';
import { tellStory } from '../../sample-app/demo/story.js';
import { createDatabase, serverUrl } from '../support/database.js';
import { newEmbeddedDirectory } from '../support/embedded-database.js';

let database, app, endpoint;

function configure(settings) {
  for (const name of ['AGENT_BASE_URL', 'AGENT_MODEL', 'AGENT_API_KEY']) delete process.env[name];
  Object.assign(process.env, settings);
}

async function start(settings) {
  configure(settings);
  app = await createApp(database, { logger: false, abortOnError: false });
}

const post = (path, body) => request(app.getHttpServer()).post(`/tenants/acme/${path}`).send(body);
const ask = async (customerId, question) =>
  (await post('agent', { customerId, question }).expect(200)).body;

beforeAll(async () => {
  database = serverUrl ? await createDatabase() : { directory: await newEmbeddedDirectory() };
});
afterEach(async () => {
  await app?.close();
  app = undefined;
  endpoint?.close();
});
afterAll(() => database?.drop?.());

it('saves model calls and holds a skipped step, as the README shows', async () => {
  await start({});
  const story = await tellStory(app.get(SupportAgent), 'demo');
  expect(story.match(/\d(?= model calls)/g)).toEqual(['5', '3', '3', '3']);
  expect(story).toMatch(/rug has been refunded.*refund \(held\).*rug cannot be returned/s);
  expect(await readFile('README.md', 'utf8')).toContain(story);

  // The model itself has learned nothing: in another scope it stumbles as before.
  const elsewhere = await ask('customer-4', 'I need order 1004 refunded');
  expect(elsewhere.modelCalls).toBe(5);
  expect(elsewhere.answer).toBe('Your mirror has been refunded.');
  await post(`runs/${elsewhere.capture.executionId}/feedback`, { worked: true }).expect(204);
});

it('keeps a customer from another’s order', async () => {
  await start({});
  expect(await ask('customer-2', 'Please refund order 1001')).toMatchObject({
    answer: 'Sorry. This customer has no such order.',
  });
});

it('uses an OpenAI-compatible endpoint when one is configured', async () => {
  const received = [];
  endpoint = createServer(async (incoming, response) => {
    const body = await json(incoming);
    received.push({ url: incoming.url, authorization: incoming.headers.authorization, body });
    const call = { name: 'find_order', arguments: '{"orderId":"1001"}' };
    const choice = body.messages.some(({ role }) => role === 'tool')
      ? { finish_reason: 'stop', message: { role: 'assistant', content: 'On its way.' } }
      : {
          finish_reason: 'tool_calls',
          message: {
            role: 'assistant',
            tool_calls: [{ id: 'c', type: 'function', function: call }],
          },
        };
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ choices: [choice] }));
  }).listen(0, '127.0.0.1');
  await once(endpoint, 'listening');
  const AGENT_BASE_URL = `http://127.0.0.1:${endpoint.address().port}/v1`;
  await start({ AGENT_BASE_URL, AGENT_MODEL: 'mock', AGENT_API_KEY: 'key' });

  await ask('customer-1', 'Where is my parcel?');
  const second = await ask('customer-1', 'Where is my parcel?');
  expect(second).toMatchObject({
    answer: 'On its way.',
    capture: { kind: 'execution_only', verdict: { success: true } },
  });
  expect(received[2]).toMatchObject({
    url: '/v1/chat/completions',
    authorization: 'Bearer key',
    body: { model: 'mock' },
  });
  expect(received[2].body.messages.at(-1).content).toContain(second.advice[0]);
  expect(second.advice[0]).toMatch(/runs took these steps.*find_order/);
  expect(received[3].body.messages.at(-1).content).toContain('kettle');
});

it('refuses half a configuration', () => {
  configure({ AGENT_MODEL: 'mock' });
  expect(languageModel).toThrow('Set both');
});
